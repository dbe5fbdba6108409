"""LightningModules: one for each way of training, over a base that owns evaluation."""
