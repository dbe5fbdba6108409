"""What runs store: their folders, their code's fingerprint, and the studies they belong to."""
