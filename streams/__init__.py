"""Stores, Kafka agents, file readers, the web server and the command line."""
