"""Planning and running the many jobs behind a table."""
