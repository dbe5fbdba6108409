"""Reading conf/experiment: each study, and the jobs that its sweep stands for."""

import itertools
from dataclasses import dataclass

from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import DictConfig, OmegaConf

from lle_lightning.common.paths import CONF
from lle_lightning.common.records import parse
from lle_lightning.runs.study import Study


@dataclass(frozen=True)
class Sweep:
    study: Study
    points: list[list[str]]
    """The overrides of each job."""


def _points(experiment: DictConfig) -> list[list[str]]:
    params = OmegaConf.select(experiment, "hydra.sweeper.params", default={})
    axes = []
    for override in OverridesParser.create().parse_overrides(
        [f"{k}={v}" for k, v in params.items()]
    ):
        swept = override.is_sweep_override()
        values = (
            override.sweep_string_iterator() if swept else [override.get_value_element_as_str()]
        )
        axes.append([f"{override.get_key_element()}={value}" for value in values])
    return [list(point) for point in itertools.product(*axes)]


def load_sweeps() -> dict[str, Sweep]:
    sweeps = {}
    for path in sorted((CONF / "experiment").glob("*.yaml")):
        experiment = OmegaConf.load(path)
        assert isinstance(experiment, DictConfig)
        if "study" in experiment:
            study = parse(Study, OmegaConf.to_container(experiment.study), f"study in {path.name}")
            points = [[f"experiment={path.stem}", *point] for point in _points(experiment)]
            sweeps[study.name] = Sweep(study, points)
    return sweeps
