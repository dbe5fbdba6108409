"""What a reader must know about a stored run."""

from collections.abc import Iterable, Mapping
from typing import Any

from lle_lightning.training.provenance import commit


def commit_of(results: Mapping[str, Any]) -> str:
    commit, dash, state = (results.get("commit") or "unknown").partition("-")
    return commit[:7] + dash + state


def code_notes(
    runs: Iterable[dict[str, Any]], lead: str = "Not from the current code"
) -> tuple[str, ...]:
    """A footnote for each earlier state of the code among these results; none for today's."""
    notes = []
    for results in filter(None, runs):
        if results.get("commit") != commit():
            notes.append(f"{lead} (commit {commit_of(results)}).")
    return tuple(dict.fromkeys(notes))
