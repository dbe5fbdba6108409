"""Which code made a result, and whether it has changed since.

That code is some classes and functions, and every definition that they name, in any file of their
packages. Comments, docstrings and layout do not count. Nothing here imports what it reads.
"""

import ast
import hashlib
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from lle_lightning.common.paths import PACKAGE

Digests = dict[str, str]
"""By `module:name,name`."""
Symbol = tuple[str, str]
"""A module and a name in it."""
EVERYTHING = "*"
_LIBRARIES = {"torch", "lightning", "torchmetrics", "kornia", "torchvision", "builtins"}
"""Results record their versions instead."""


def _path_of(module: str) -> Path | None:
    loaded = str(getattr(sys.modules.get(module), "__file__", ""))
    if loaded.endswith(".py"):
        return Path(loaded)
    parts = module.split(".")
    places = (Path(root, *parts) for root in [str(PACKAGE.parent), *sys.path])
    files = (file for place in places for file in (place.with_suffix(".py"), place / "__init__.py"))
    return next(filter(Path.is_file, files), None) if all(map(str.isidentifier, parts)) else None


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _bound(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.ClassDef | ast.FunctionDef):
        return {statement.name}
    if not isinstance(statement, ast.Assign | ast.AnnAssign):
        return set()
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


class _Source:
    def __init__(self, text: bytes, package: str) -> None:
        tree = ast.parse(text)
        self.imports: dict[str, Symbol] = {}
        """A name in it is empty for a whole module."""
        for node in ast.walk(tree):
            if isinstance(body := getattr(node, "body", None), list):
                body[:] = [statement for statement in body if not _is_docstring(statement)]
            if isinstance(node, ast.Import):
                self.imports |= {a.asname or a.name: (a.name, "") for a in node.names}
            elif isinstance(node, ast.ImportFrom):
                parents = package.rsplit(".", node.level - 1)[:1] if node.level else []
                origin = ".".join([*parents, *filter(None, [node.module])])
                self.imports |= {a.asname or a.name: (origin, a.name) for a in node.names}
        code = (s for s in tree.body if not isinstance(s, ast.Import | ast.ImportFrom))
        # `dump` differs between Python's releases, and `unparse` hardly does.
        self.statements = [(_bound(s), ast.unparse(s), _mentioned(s)) for s in code]

    def chosen(self, names: Collection[str]) -> Iterator[tuple[str, set[str]]]:
        """The text and the mentions of their definitions, and of all that defines nothing."""
        for bound, text, mentioned in self.statements:
            if not bound or EVERYTHING in names or not bound.isdisjoint(names):
                yield text, mentioned

    def digest(self, names: Collection[str]) -> str:
        texts = [text for text, _ in self.chosen(names)]
        origins = [self.imports.get(name) for name in sorted(names)]
        return hashlib.sha256(repr((texts, origins)).encode()).hexdigest()[:12]


def _mentioned(statement: ast.stmt) -> set[str]:
    """Names, each with the attributes that follow it, such as `degrade.bend`."""
    nodes = [node for node in ast.walk(statement) if isinstance(node, ast.Name | ast.Attribute)]
    inner = {id(node.value) for node in nodes if isinstance(node, ast.Attribute)}
    return {ast.unparse(node) for node in nodes if id(node) not in inner}


_parse = cache(_Source)


def _source_of(module: str) -> _Source | None:
    if (path := _path_of(module)) is None:
        return None
    return _parse(
        path.read_bytes(), module if path.stem == "__init__" else module.rpartition(".")[0]
    )


def _leads_to(source: _Source, module: str, dotted: str) -> Iterator[Symbol]:
    """What a mention in `module` stands for there, and where that is imported from."""
    parts = dotted.split(".")
    heads = (".".join(parts[:count]) for count in range(len(parts), 0, -1))
    if (head := next((name for name in heads if name in source.imports), None)) is None:
        yield module, parts[0]
        return
    yield module, head
    origin, name = source.imports[head]
    attribute = dotted.removeprefix(head).lstrip(".").partition(".")[0] or EVERYTHING
    if origin.partition(".")[0] == module.partition(".")[0]:
        inner = f"{origin}.{name}".rstrip(".")
        yield (inner, attribute) if not name or _path_of(inner) else (origin, name)


def digests(symbols: Iterable[Symbol], passed_over: Collection[str] = ()) -> Digests:
    """Of these and of what they lead to, outside `passed_over` and what lies under those."""
    queue = [symbol for symbol in symbols if symbol[0].partition(".")[0] not in _LIBRARIES]
    found: dict[str, set[str]] = defaultdict(set)
    source_of, barred = cache(_source_of), tuple(f"{name}." for name in passed_over)
    while queue:
        module, name = queue.pop()
        if (source := source_of(module)) is None or name in found[module]:
            continue
        defined = any(name in bound for bound, *_ in source.statements)
        if defined or name == EVERYTHING or name in source.imports:
            found[module].add(name)
            mentions = {each for _, mentioned in source.chosen([name]) for each in mentioned}
            reached = {symbol for each in mentions for symbol in _leads_to(source, module, each)}
            # A name that is only passed on. One of a module leads where its attributes do.
            reached |= {s for s in _leads_to(source, module, name) if s[1] != EVERYTHING}
            queue += [s for s in reached if s[0] == module or not f"{s[0]}.".startswith(barred)]
    return {
        f"{module}:{','.join(sorted(names))}": source.digest(names)
        for module, names in sorted(found.items())
        if names and (source := source_of(module))
    }


def outdated(recorded: Mapping[str, str]) -> list[str]:
    """The keys whose code is no longer as recorded."""

    def now(key: str) -> str | None:
        module, _, names = key.partition(":")
        try:
            return source.digest(names.split(",")) if (source := _source_of(module)) else None
        except SyntaxError:
            return None

    return [key for key, digest in recorded.items() if now(key) != digest]


def files_of(keys: Iterable[str]) -> list[str]:
    return sorted({f"{key.partition(':')[0].replace('.', '/')}.py" for key in keys})


def changed_files(results: Mapping[str, Any], stages: Iterable[str] = ()) -> list[str] | None:
    """Those whose code made these results and has since changed. `None` if none was recorded.

    The stages are `training` and `scoring`; by default both count.
    """
    code = results.get("code") or {"training": None, "scoring": None}
    records = [code.get(stage, {}) for stage in stages or code]
    return None if None in records else files_of(key for each in records for key in outdated(each))
