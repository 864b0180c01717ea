"""What people and programs read of a state: shared by the API, the CLI and the library."""
