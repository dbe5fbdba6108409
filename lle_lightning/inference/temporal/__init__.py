"""What makes a run of frames more than separate photos."""
