"""The Python API, on the same engine as the service."""
