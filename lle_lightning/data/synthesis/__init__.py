"""Making training samples out of photos."""
