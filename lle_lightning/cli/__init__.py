"""Thin commands: `lle` and `lle-run`."""
