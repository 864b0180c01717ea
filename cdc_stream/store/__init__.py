"""Stores keep the log, the counters and the model. No clustering logic lives here."""
