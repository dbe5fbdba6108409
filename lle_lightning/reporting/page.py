"""The HTML report: one file that loads nothing."""

import base64
import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from lle_lightning import __version__
from lle_lightning.common.files import write_atomically
from lle_lightning.metrics.names import METRICS
from lle_lightning.reporting.caveats import commit_of
from lle_lightning.reporting.sections import Section
from lle_lightning.training.provenance import commit


def _embedded(image: bytes | Path) -> str:
    content = image.read_bytes() if isinstance(image, Path) else image
    kind = "png" if content.startswith(b"\x89PNG") else "jpeg"
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _guide(sections: Sequence[Section]) -> dict[str, list[str]]:
    """The metrics on the page, by which way is better."""
    columns = " ".join(c for s in sections for table in s.tables for c in table.columns)
    guide: dict[str, dict[str, None]] = {}
    for metric in METRICS.values():
        if re.search(rf"\b{(name := metric.title.split()[0])}\b", columns):
            way = "Higher" if metric.higher_is_better else "Lower"
            guide.setdefault(f"{way} is better ({metric.arrow})", {})[name] = None
    return {way: list(names) for way, names in guide.items()}


def write_page(path: Path, title: str, sections: Sequence[Section]) -> None:
    environment = Environment(
        loader=PackageLoader("lle_lightning.reporting", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["embedded"] = _embedded
    template = environment.get_template("page.html.jinja")
    page = template.render(
        title=title,
        sections=sections,
        guide=_guide(sections),
        today=date.today(),
        version=__version__,
        commit=commit_of({"commit": commit()}),
    )
    write_atomically(path, page)
