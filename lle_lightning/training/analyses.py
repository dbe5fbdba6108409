"""Jobs that measure something and train nothing."""

from typing import Any

from lle_lightning.analysis import brightness, probability, runtime
from lle_lightning.common.terminal import say
from lle_lightning.data.sources.pairing import Sample
from lle_lightning.inference.enhancer import Enhancer
from lle_lightning.metrics.folders import score_files
from lle_lightning.metrics.scorer import Scorer, summarise
from lle_lightning.runs.folder import RunFolder
from lle_lightning.training.assembly import network_of
from lle_lightning.training.identity import Inputs
from lle_lightning.training.job import Job
from lle_lightning.training.tracking import Tracker, flat_means


class Analysis:
    def __init__(self, job: Job, inputs: Inputs, scorer: Scorer) -> None:
        self.job = job
        self.inputs = inputs
        self.scorer = scorer

    def run(self, folder: RunFolder, tracker: Tracker) -> dict[str, Any]:
        """This job's part of `results.json`."""
        results: dict[str, Any] = getattr(self, f"_{self.job.analysis}")(tracker)
        return {"datasets": {t.spec.name: t.describe() for t in self.inputs.tests}} | results

    def _probability(self, tracker: Tracker) -> dict[str, Any]:
        return {"analysis": probability.measure()}

    def _brightening(self, tracker: Tracker) -> dict[str, Any]:
        return {"analysis": brightness.needs_brightening(self.inputs.tests[0].samples)}

    def _runtime(self, tracker: Tracker) -> dict[str, Any]:
        trainer = self.job.trainer
        network, card = network_of(self.job)
        measured = runtime.measure(
            Enhancer(network, card, trainer.device_type(), trainer.bfloat16())
        )
        tracker.log(measured)
        say(", ".join(f"{name} {value:.4g}" for name, value in measured.items()))
        return {"model": card.network, "budget": self.job.budget.name, "analysis": measured}

    def _inputs(self, tracker: Tracker) -> dict[str, Any]:
        """The no-reference scores of the test images themselves, and their brightness."""
        (test,) = self.inputs.tests
        sides = {"dark": [Sample(s.name, s.dark) for s in test.samples]}
        if test.paired:
            sides["reference"] = [Sample(s.name, s.reference) for s in test.samples if s.reference]
        scores = {side: summarise(score_files(files, self.scorer)) for side, files in sides.items()}
        tracker.log(flat_means(f"inputs/{test.spec.name}", scores))
        histogram = brightness.histogram(test.samples)
        return {"scores": {test.spec.name: scores}, "analysis": {"histogram": histogram}}
