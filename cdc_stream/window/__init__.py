"""The recent documents, held as arrays."""
