"""The Ising model: layouts, samplers, exact enumeration, annealing and temperature scans.

Nothing here depends on a scene. Construct a `model.SpinNetwork`, then sample it with `samplers.create_sampler` and
`chain.MarkovChain`, or pass it to `exact.compute_exact_distribution`, `scan.TemperatureScan` or
`ground_state.GroundStateSearch`.
"""
