"""Kafka as a source and as a sink, through kafka-python."""
