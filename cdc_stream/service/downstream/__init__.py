"""Keeping consumers and people up to date: the catalogue, revisions, alerts and their queue."""
