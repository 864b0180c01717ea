"""File formats. Each reader yields (line number, raw bytes, value) for every record."""
