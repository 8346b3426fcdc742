"""Numba kernels. They neither validate nor allocate: callers own every buffer and check its shape and dtype."""
