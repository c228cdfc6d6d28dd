"""The kernels, and the ways to list foldings, find just one, and survey a box."""
