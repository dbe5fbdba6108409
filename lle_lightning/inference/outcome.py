"""What became of each file in one call."""

from collections import defaultdict
from pathlib import Path

from lle_lightning.common.errors import MOST_NAMED, UserError
from lle_lightning.common.terminal import some


class Outcome(list[Path]):
    """The files written, with the rest of the account as attributes, by input."""

    def __init__(self) -> None:
        super().__init__()
        self.unchanged: list[Path] = []
        """They needed no change."""
        self.copied: list[Path] = []
        """Those of `unchanged` that were copied byte for byte."""
        self.skipped: list[Path] = []
        self.failed: dict[Path, str] = {}
        self.notes: dict[Path, list[str]] = {}
        """What an input held and its output does not."""

    def counts(self) -> str:
        counts = {
            "enhanced": len(self) - len(self.unchanged),
            "unchanged and copied": len(self.copied),
            "unchanged but written anew": len(self.unchanged) - len(self.copied),
            "skipped as existing": len(self.skipped),
            "not enhanced": len(self.failed),
        }
        return ", ".join(f"{count} {what}" for what, count in counts.items() if count)

    def losses(self) -> list[str]:
        """A line for each kind, since a phone's photos all lose the same."""
        by_note = defaultdict(list)
        for source, notes in self.notes.items():
            for note in notes:
                by_note[note].append(str(source))
        return [f"{some(sources, MOST_NAMED)}: {note}" for note, sources in by_note.items()]


class Incomplete(UserError):
    """Some inputs failed; all the others were written."""

    def __init__(self, written: Outcome) -> None:
        lines = list(written.failed.values())
        if len(written) + len(written.skipped) + len(lines) > 1:
            lines.insert(0, f"{written.counts()}.")
        super().__init__("\n  ".join(lines))
        self.written = written
        self.failed = written.failed
