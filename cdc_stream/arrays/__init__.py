"""Array plumbing that the kernels share."""
