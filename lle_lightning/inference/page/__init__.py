"""The local web page: drop in photos, compare, download."""
