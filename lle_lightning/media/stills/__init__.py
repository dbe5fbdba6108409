"""One module for each family of photo files, with its `read` and its writers."""
