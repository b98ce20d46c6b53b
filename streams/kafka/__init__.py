"""Kafka: settings, topics, and what is read from and written to them."""
