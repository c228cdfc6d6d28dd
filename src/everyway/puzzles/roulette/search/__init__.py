"""The kernels, and the ways to count, list and sample games."""
