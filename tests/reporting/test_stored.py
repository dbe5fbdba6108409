"""What the project has published must keep opening, and agree with itself."""

from statistics import fmean

import pytest

from lle_lightning import Enhancer
from lle_lightning.common.paths import WEIGHTS
from lle_lightning.media.images import read_image
from lle_lightning.runs.folder import RunFolder
from lle_lightning.runs.study import Outcome
from tests.fakes import ROOT

RESULTS = ROOT / "experiments" / "results"


def test_committed_results_open_and_are_the_means_of_their_images():
    folders = [RunFolder(path.parent) for path in RESULTS.glob("*/runs/*/per_image.csv")]
    assert folders
    for folder in folders:
        for dataset, protocols in folder.read_results()["scores"].items():
            outcome = Outcome(frozenset(), dataset, folder)
            for protocol, metrics in protocols.items():
                for metric, summary in metrics.items():
                    scores = outcome.per_image(protocol, metric).values()
                    assert fmean(scores) == pytest.approx(summary["mean"])


@pytest.mark.parametrize("name", sorted(path.stem for path in WEIGHTS.glob("*.safetensors")))
def test_shipped_weights_give_their_committed_scores(name, shared):
    from skimage.metrics import peak_signal_noise_ratio

    enhancer, images = Enhancer.load(name, bfloat16=False), shared / "data/LOL-sample/eval15"
    dark, reference = (read_image(images / side / "1.png") for side in ("low", "high"))
    (path,) = RESULTS.glob(f"shipped/runs/{name}-lolv1-*")
    expected = Outcome(frozenset(), "lolv1", RunFolder(path)).per_image("blind", "psnr")["1"]
    assert peak_signal_noise_ratio(reference, enhancer(dark)) == pytest.approx(expected, abs=0.05)
