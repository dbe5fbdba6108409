# A narrower network on small views, for a machine with no GPU.
name: cpu
