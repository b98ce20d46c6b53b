"""Landmark recognition's I/O: fetching and decoding images, vocabulary files and caches."""
