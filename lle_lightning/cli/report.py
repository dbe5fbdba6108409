"""`lle report`."""

from pathlib import Path

from lle_lightning.common.terminal import say


def write_run_report(path: Path) -> None:
    from lle_lightning.reporting.page import write_page
    from lle_lightning.reporting.run_pages import folder_sections

    write_page(path / "report.html", "lle-lightning", folder_sections(path))
    say(f"The report is {path / 'report.html'}")
