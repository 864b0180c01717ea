"""Erasing documents from a state, for a deletion request."""
