"""The df, tf and hourly counters, which follow the log."""
