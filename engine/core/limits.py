"""The largest models and values that are accepted. docs/files.md states the same limits."""

MAX_LATTICE_SIDE = 4096
MAX_CUBE_SIDE = 256
MAX_CHAIN_SPINS = 1024 * 1024
MAX_TEMPERING_SPINS = 65_536
MAX_CLUSTER_SPINS = 1024 * 1024
MAX_EXACT_SPINS = 24
MAX_SLOW_MOTION_SPINS = 16_384
MAX_HIDDEN_UNITS = 4096
MAX_LAYERS = 6
MAX_CLASSES = 64  # the label units must fit in one kernel tile
MAX_BATCH_SIZE = 4096
MAX_MAGNITUDE = 1e12  # of a weight, a field or a temperature
MAX_SEED = 2**31 - 1
MAX_TITLE_LENGTH = 200
