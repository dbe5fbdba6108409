"""Running a network on photos of any size in bounded memory."""
