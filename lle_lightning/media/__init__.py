"""Reading and writing photos and video, for training, scoring and enhancing alike."""
