"""Datasets: layouts, pairing, splits, transforms and the DataModule."""
