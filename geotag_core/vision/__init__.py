"""Landmark recognition on arrays: features, visual words, the shortlist and its verification."""
