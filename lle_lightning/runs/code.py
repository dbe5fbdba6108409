"""Which source files made a result, and whether they have changed since.

A file's digest leaves out comments, docstrings and layout. Nothing here imports what it reads.
"""

import ast
import hashlib
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from lle_lightning.common.paths import PACKAGE

Digests = dict[str, str]
"""By the name of the module."""
_LIBRARIES = {"torch", "lightning", "torchmetrics", "kornia", "torchvision", "builtins"}
"""Results record their versions instead."""


def _source(module: str) -> Path | None:
    loaded = str(getattr(sys.modules.get(module), "__file__", ""))
    if loaded.endswith(".py"):
        return Path(loaded)
    parts = module.split(".")
    places = (Path(root, *parts) for root in [PACKAGE.parent, *sys.path])
    files = (file for place in places for file in (place.with_suffix(".py"), place / "__init__.py"))
    return next(filter(Path.is_file, files), None) if all(map(str.isidentifier, parts)) else None


@cache
def _read(source: bytes) -> tuple[str, ast.Module]:
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [
                line
                for line in body
                if not (isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant))
            ]
    # `dump` differs between Python's releases, and `unparse` hardly does.
    return hashlib.sha256(ast.unparse(tree).encode()).hexdigest()[:12], tree


def _imports(module: str, path: Path) -> Iterator[str]:
    package = module.split(".") if path.stem == "__init__" else module.split(".")[:-1]
    for node in ast.walk(_read(path.read_bytes())[1]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parents = package[: len(package) + 1 - node.level] if node.level else []
            base = ".".join([*parents, *filter(None, [node.module])])
            for alias in node.names:
                yield inner if _source(inner := f"{base}.{alias.name}") else base


def digests(modules: Iterable[str], passed_over: Collection[str] = ()) -> Digests:
    """Of these modules, and of all that they import from their own packages.

    Imports of `passed_over`, and of what lies under those names, are not followed.
    """
    found: Digests = {}
    queue = [module for module in modules if module.partition(".")[0] not in _LIBRARIES]
    while queue:
        module = queue.pop()
        if module not in found and (path := _source(module)):
            found[module] = _read(path.read_bytes())[0]
            queue += [
                name
                for name in _imports(module, path)
                if name.partition(".")[0] == module.partition(".")[0]
                and not any(f"{name}.".startswith(f"{other}.") for other in passed_over)
            ]
    return dict(sorted(found.items()))


def changed(recorded: Mapping[str, str]) -> list[str]:
    def now(module: str) -> str | None:
        try:
            return _read(path.read_bytes())[0] if (path := _source(module)) else None
        except SyntaxError:
            return None

    return [f"{name.replace('.', '/')}.py" for name, was in recorded.items() if now(name) != was]


def changed_files(results: Mapping[str, Any], stages: Iterable[str] = ()) -> list[str] | None:
    """Those that made these results and have since changed. `None` if none were recorded.

    The stages are `training` and `scoring`; by default both count.
    """
    code = results.get("code") or {"training": None, "scoring": None}
    records = [code.get(stage, {}) for stage in stages or code]
    if None in records:
        return None
    return sorted({file for record in records for file in changed(record)})
