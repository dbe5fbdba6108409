"""The HTML report: one file that loads nothing."""

import base64
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from lle_lightning.common.files import write_atomically
from lle_lightning.reporting.sections import Section


def _embedded(image: bytes | Path) -> str:
    """A plot's PNG bytes, or a preview's JPEG file."""
    kind, content = ("jpeg", image.read_bytes()) if isinstance(image, Path) else ("png", image)
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def write_page(path: Path, title: str, sections: Sequence[Section]) -> None:
    environment = Environment(
        loader=PackageLoader("lle_lightning.reporting", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["embedded"] = _embedded
    template = environment.get_template("page.html.jinja")
    write_atomically(path, template.render(title=title, sections=sections))
