"""Errors, files, paths and the terminal."""
