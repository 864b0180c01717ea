"""A module for each value of `--method`."""
