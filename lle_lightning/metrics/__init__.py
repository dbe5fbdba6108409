"""The scoring protocol."""
