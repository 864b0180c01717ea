"""Giving documents their vectors, at the edge: from an encoder, or as they brought them."""
