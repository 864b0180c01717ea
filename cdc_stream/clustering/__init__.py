"""Reselection and assignment: arrays in, arrays out."""
