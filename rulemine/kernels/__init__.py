"""The compiled kernels, and the counters built on them."""
