"""`lle evaluate`'s peer: `python -m experiments.benchmarks.scikit_image FOLDER REFERENCES`."""

import sys
from pathlib import Path

import numpy as np
from skimage.io import imread
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

PROTOCOL = {"channel_axis": 2, "gaussian_weights": True, "use_sample_covariance": False}

if __name__ == "__main__":
    folder, references = map(Path, sys.argv[1:])
    pairs = ((imread(references / path.name), imread(path)) for path in folder.iterdir())
    scores = [(peak_signal_noise_ratio(*p), structural_similarity(*p, **PROTOCOL)) for p in pairs]
    print(np.mean(scores, axis=0))
