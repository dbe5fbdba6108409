"""`lle report`."""

from pathlib import Path

from lle_lightning.common.terminal import say
from lle_lightning.runs.folder import RunFolder


def write_run_report(path: Path) -> None:
    from lle_lightning.reporting.page import write_page
    from lle_lightning.reporting.sections import run_section

    write_page(path / "report.html", "lle-lightning", [run_section(RunFolder(path))])
    say(f"The report is {path / 'report.html'}")
