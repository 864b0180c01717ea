"""Thematic search over the window. It is built only where it is asked for."""
