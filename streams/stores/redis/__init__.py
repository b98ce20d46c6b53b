"""The Redis store. docs/storage.md describes its keys and why each write is safe to repeat."""
