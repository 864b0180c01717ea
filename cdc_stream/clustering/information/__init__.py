"""The information theory that the methods share: contexts, divergences and the bottleneck."""
