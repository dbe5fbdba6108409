"""Making the outputs that are missing, and scoring all of them, one image at a time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lle_lightning.comparison.benchmark import Benchmark
from lle_lightning.comparison.method import Method
from lle_lightning.media.images import read_image, to_8_bits, write_image
from lle_lightning.metrics.folders import Case, Pictures, is_lossy, progress, read_case
from lle_lightning.metrics.names import FITS, LOSSY
from lle_lightning.metrics.scorer import Scorer


@dataclass
class Comparison:
    benchmark: Benchmark
    methods: Sequence[Method]
    """The first is the one that the others are set against."""
    scorer: Scorer
    hardware: str = ""

    @property
    def metrics(self) -> list[str]:
        return list(self.scorer.measures)

    @property
    def measured(self) -> list[Method]:
        return [method for method in self.methods if method.files]

    def pictures(self, case: Case) -> Pictures:
        files = {method.name: method.files[case.name] for method in self.measured}
        return read_case(case, files, self.benchmark.fit, self.benchmark.protocol == "gt_mean")

    def enhance(self, method: Method, folder: Path) -> None:
        assert method.enhancer
        for case in progress(self.benchmark.cases, f"Running {folder.name}"):
            assert case.dark
            prior = None
            if self.benchmark.protocol == "oracle" and case.reference:
                reference = read_image(case.reference)
                prior = (reference.mean(axis=(0, 1)) / np.iinfo(reference.dtype).max).tolist()
            method.files[case.name] = path = folder / f"{case.name}.png"
            write_image(path, to_8_bits(method.enhancer(read_image(case.dark), prior)))

    def measure_cost(self, method: Method, timed: bool) -> None:
        from lle_lightning.analysis import runtime
        from lle_lightning.training.provenance import hardware

        assert method.enhancer
        network = method.enhancer.network
        method.cost["parameters"] = sum(each.numel() for each in network.parameters())
        if timed:
            measured = runtime.measure(method.enhancer)
            method.cost |= {key: measured[key] for key in ("macs_g", "seconds")}
            self.hardware = hardware(method.enhancer.device.type)
        else:
            method.cost["macs_g"] = runtime.macs(network) / 1e9

    def score(self) -> None:
        cases, fit = self.benchmark.cases, self.benchmark.fit
        refitted: Counter[str] = Counter()
        for case in progress(cases, "Scoring"):
            pictures = self.pictures(case)
            refitted.update(pictures.refitted)
            for method, scores in zip(
                self.measured, pictures.scores(self.scorer).values(), strict=True
            ):
                method.scores[case.name] = scores
        for method in self.measured:
            if lossy := sum(map(is_lossy, method.files.values())):
                method.notes.append(f"{lossy} of {len(cases)} outputs {LOSSY}")
            if fit and (count := refitted[method.name]):
                method.notes.append(f"{count} of {len(cases)} outputs {FITS[fit]}")
