"""Streaming document clustering by narrow word contexts."""
