"""Finding, pairing, checking and downloading datasets."""
