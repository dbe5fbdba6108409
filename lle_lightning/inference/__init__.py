"""Using trained weights. Nothing here imports Lightning, Hydra or W&B."""
