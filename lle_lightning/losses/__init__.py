"""Supervised and zero-reference loss terms, and their weighted sum."""
