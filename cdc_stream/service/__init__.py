"""Where engine, store and transport meet."""
