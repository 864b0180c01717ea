"""Ids, labels and events: what people see of a model."""
