"""Jobs that measure something and train nothing."""

from collections.abc import Sequence
from typing import Any

from lightning.pytorch.loggers import Logger

from lle_lightning.analysis import brightness, probability, runtime
from lle_lightning.common.terminal import say
from lle_lightning.data.sources.pairing import Sample
from lle_lightning.data.sources.selection import Inputs
from lle_lightning.inference.enhancer import Enhancer
from lle_lightning.metrics.folders import score_files
from lle_lightning.metrics.scorer import Scorer, summarise
from lle_lightning.training.assembly import network_of
from lle_lightning.training.claim import Claim
from lle_lightning.training.identity import scoring_code
from lle_lightning.training.job import Job


class Analysis:
    def __init__(self, job: Job, inputs: Inputs, scorer: Scorer) -> None:
        self.job = job
        self.inputs = inputs
        self.scorer = scorer
        self.logged: dict[str, float] = {}
        self.used: list[object] = [probability.measure, brightness.histogram, score_files]

    def run(self, claim: Claim, loggers: Sequence[Logger], *_: Any) -> dict[str, Any]:
        """This job's part of `results.json`."""
        claim.take(None)
        results: dict[str, Any] = getattr(self, f"_{self.job.analysis}")()
        for logger in loggers if self.logged else []:
            logger.log_metrics(self.logged)
        return results | {
            "datasets": {test.spec.name: test.describe() for test in self.inputs.tests},
            "code": {"scoring": scoring_code(*self.used)},
        }

    def _probability(self) -> dict[str, Any]:
        return {"analysis": probability.measure()}

    def _brightening(self) -> dict[str, Any]:
        return {"analysis": brightness.needs_brightening(self.inputs.tests[0].samples)}

    def _runtime(self) -> dict[str, Any]:
        trainer = self.job.trainer
        network, card = network_of(self.job)
        bfloat16 = trainer.chosen_precision() == "bf16-mixed"
        measured = runtime.measure(Enhancer(network, card, trainer.device_type(), bfloat16))
        self.logged, self.used = measured, [runtime.measure, network]
        say(", ".join(f"{name} {value:.4g}" for name, value in measured.items()))
        return {"model": card.network, "budget": self.job.budget.name, "analysis": measured}

    def _inputs(self) -> dict[str, Any]:
        """The no-reference scores of the test images themselves, and their brightness."""
        (test,) = self.inputs.tests
        sides = {"dark": [Sample(s.name, s.dark) for s in test.samples]}
        if test.paired:
            sides["reference"] = [Sample(s.name, s.reference) for s in test.samples if s.reference]
        scores = {side: summarise(score_files(files, self.scorer)) for side, files in sides.items()}
        self.logged = {
            f"inputs/{test.spec.name}/{side}/{metric}": summary["mean"]
            for side, summaries in scores.items()
            for metric, summary in summaries.items()
            if summary["mean"] is not None
        }
        histogram = brightness.histogram(test.samples)
        return {"scores": {test.spec.name: scores}, "analysis": {"histogram": histogram}}
