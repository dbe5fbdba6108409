"""Measurements for the papers' tables and figures that need no training."""
