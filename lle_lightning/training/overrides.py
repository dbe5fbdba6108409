"""Hydra's command line: paths as people type them, and its errors in one line."""

import re
from collections.abc import Sequence
from contextlib import suppress
from os.path import lexists

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from lle_lightning.common.errors import UserError
from lle_lightning.common.paths import CONF

_PATH_KEYS = ("data.root", "test_root", "weights", "hydra.run.dir", "hydra.sweep.dir")
_GROUPS = {path.name for path in CONF.iterdir() if path.is_dir()} - {"hydra"}
_NULLABLE = (*_PATH_KEYS, "callbacks", "optimizer", "scheduler")
_LISTS = ("loss", "callbacks")
_WINDOWS_PATH = re.compile(r"(\\\\|[A-Za-z]:\\)[^,]*$")


def _as_string(key: str, text: str) -> str:
    return f"{key}={QuotedString(text, Quote.single).with_quotes()}"


def _quoted(word: str) -> str:
    key, equals, text = word.partition("=")
    if not equals or key not in (*_PATH_KEYS, *_GROUPS):
        return word
    if _WINDOWS_PATH.match(text):  # Hydra would take its backslashes for escapes.
        return _as_string(key, text)
    with suppress(OverrideParseException):
        (override,) = OverridesParser.create().parse_overrides([word])
        if override.is_sweep_override():
            if not lexists(text):
                return word
        elif (
            isinstance(override.value(), str)
            or (text == "null" and key in _NULLABLE)
            or (isinstance(override.value(), list) and key in _LISTS)
        ):
            return word
    return _as_string(key, text)


def quote_names(words: Sequence[str]) -> list[str]:
    """Hydra's grammar has no place for `photos (2)` or `фото`, and reads `2024.10` as a number."""
    return [_quoted(word) for word in words]


def explain(error: HydraException | OmegaConfBaseException) -> UserError:
    """One line, with the valid choices where there are any."""
    first, cause = str(error).strip().splitlines()[0].rstrip("."), error.__cause__
    if isinstance(error, MissingConfigException) and error.options:
        group, _, name = str(error.missing_cfg_file).rpartition("/")
        return UserError(f"No {group} {name!r}. Choose from {', '.join(sorted(error.options))}.")
    if isinstance(error, OverrideParseException):
        return UserError(
            f"Cannot read {error.override!r}. Write KEY=VALUE; unusual characters need quotes "
            "of their own, as in \"KEY='a (b)'\"."
        )
    if isinstance(cause, OmegaConfBaseException):
        if first.startswith("Could not override") and isinstance(cause.parent_node, DictConfig):
            keys = set(map(str, cause.parent_node)) - {"hydra", "recipes"}
            keys |= set() if "." in str(cause.full_key) else _GROUPS
            choices = f" Choose from {', '.join(sorted(keys))}." if keys else ""
            return UserError(f"No option {cause.full_key}.{choices}")
        return UserError(f"{first}: {str(cause).splitlines()[0]}.")
    if first.startswith("Ambiguous value"):
        return UserError(f"{first}: add -m to sweep over it, or write a list as [a,b].")
    return UserError(f"{first}.")
