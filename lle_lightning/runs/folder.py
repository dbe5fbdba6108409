"""The files of a run's folder, and reading them back."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lle_lightning.common.errors import UserError
from lle_lightning.common.records import check_format

FORMAT = 1
"""Of `results.json` with the tables beside it."""


def folder_name(name: str, identity: str) -> str:
    return re.sub(r"[^\w.]+", "-", f"{name}-{identity}")


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def results(self) -> Path:
        """Written last: a folder that has it is finished."""
        return self.path / "results.json"

    @property
    def per_image(self) -> Path:
        return self.path / "per_image.csv"

    @property
    def history(self) -> Path:
        return self.path / "history.csv"

    @property
    def weights(self) -> Path:
        return self.path / "model.safetensors"

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoints" / "last.ckpt"

    @property
    def best(self) -> Path:
        return self.checkpoint.with_stem("best")

    @property
    def logs(self) -> Path:
        return self.path / "logs"

    @property
    def superseded(self) -> Path:
        """The first results of a run that was scored again."""
        return self.path / "results.first.json"

    @property
    def claim(self) -> Path:
        """The identity of the job that owns the folder, and the id of its W&B run."""
        return self.path / "run.json"

    @property
    def failure(self) -> Path:
        return self.path / "failed.txt"

    def failure_cause(self) -> str:
        return self.failure.read_text(encoding="utf-8").splitlines()[0]

    def enhanced(self, dataset: str, protocol: str, image: str) -> Path:
        return self.path / "enhanced" / dataset / protocol / f"{image}.png"

    def preview(self, dataset: str, image: str, kind: str) -> Path:
        """`kind` is `dark`, `reference` or a protocol."""
        return self.path / "previews" / dataset / kind / f"{image}.jpg"

    def previewed(self, dataset: str) -> list[str]:
        return sorted(
            path.stem for path in self.preview(dataset, "any", "dark").parent.glob("*.jpg")
        )

    def is_whole(self, results: dict[str, Any]) -> bool:
        """Whether the files that go with these results are still there."""
        needed = [self.weights, self.history] if results.get("training") else []
        needed += [] if "analysis" in results else [self.per_image]
        return all(path.exists() for path in needed)

    def begun(self) -> dict[str, Any]:
        """For an unfinished run, what its results would say of the code that trained it."""
        claim = json.loads(self.claim.read_bytes()) if self.claim.exists() else {}
        return claim | {
            "training": self.checkpoint.exists(),
            "code": {"training": claim.get("code")},
        }

    def read_results(self) -> dict[str, Any]:
        try:
            results: dict[str, Any] = json.loads(self.results.read_bytes())
        except ValueError as error:
            raise UserError(f"{self.results} is damaged: {error}") from error
        check_format(results, FORMAT, self.results)
        return results
