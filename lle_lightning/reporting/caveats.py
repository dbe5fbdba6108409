"""What a reader must know about a stored run."""

from collections.abc import Iterable, Mapping
from typing import Any

from lle_lightning.common.terminal import some
from lle_lightning.runs.code import changed_files


def commit_of(results: Mapping[str, Any]) -> str:
    commit, dash, state = (results.get("commit") or "unknown").partition("-")
    return commit[:7] + dash + state


def code_notes(runs: Iterable[Mapping[str, Any]], only_training: bool = False) -> tuple[str, ...]:
    """A footnote for each other state of the code among these results; none for today's."""
    lead = "Not trained by the current code" if only_training else "Not from the current code"
    notes = []
    for results in filter(None, runs):
        changed = changed_files(results, ["training"] if only_training else [])
        if changed != []:
            files = [name.removeprefix("lle_lightning/") for name in changed or []]
            since = f"since changed: {some(files, 3)}" if files else "no record of its source"
            notes.append(f"{lead} (commit {commit_of(results)}; {since}).")
    return tuple(dict.fromkeys(notes))
