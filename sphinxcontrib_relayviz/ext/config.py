"""The settings in conf.py: their defaults, and their checks."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.errors import ConfigError

from ..cache.store import DEFAULT_FOLDER, KINDS
from ..limits import BLOCK_SECONDS, LAYOUT_SECONDS
from ..options import parse, seconds
from ..runner.runner import MODES


def _workers(value: Any) -> int | None:
    if value in (None, "auto"):
        return None
    if not str(value).isdecimal() or not int(value):
        raise ValueError(f"{value!r} is not a positive number of workers")
    return int(value)


def _mode(value: Any) -> str:
    if value not in MODES:
        raise ValueError(f"{value!r} is not one of {', '.join(MODES)}")
    return str(value)


def _instance(what: str, *types: type) -> Callable[[Any], Any]:
    def check(value: Any) -> Any:
        if not isinstance(value, types):
            raise ValueError(f"it must be {what}, not {value!r}")
        return value

    return check


def _switch(value: Any) -> bool:
    if value not in (True, False):
        raise ValueError(f"it must be True or False, not {value!r}")
    return bool(value)


def _path(value: Any) -> str | None:
    return os.fspath(_instance("a path", str, os.PathLike)(value)) if value else None


def _environments(value: Any) -> dict[str, str]:
    given = _instance("a dict of names and paths", Mapping)(value)
    return {"default": sys.executable} | {k: p for k, v in given.items() if (p := _path(v))}


def _options(value: Any) -> Mapping[str, Any]:
    if "name" in _instance("a dict of the directive's options", Mapping)(value):
        raise ValueError("diagrams cannot share a name")
    if faults := parse(value, "directive")[1]:
        raise ValueError("; ".join(fault.message for fault in faults))
    return dict(value)


def _callback(value: Any) -> Any:
    if not isinstance(value, str):
        return value and _instance("a callable or its dotted name", Callable)(value)  # type: ignore[arg-type]
    module, _, name = value.replace(":", ".").rpartition(".")
    try:
        return _callback(getattr(import_module(module), name))
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(f"cannot import {value!r}: {error}") from None


class _Setting(NamedTuple):
    default: Any
    check: Callable[[Any], Any]
    #: Most need no rebuild from Sphinx: a page is written again whenever its diagrams differ.
    rebuild: Any = ""


_SETTINGS = {
    "environments": _Setting({}, _environments),
    "setup": _Setting("", _instance("a string of Python code", str)),
    "options": _Setting({}, _options, "env"),
    "node_style": _Setting(None, _callback),
    "execute": _Setting("auto", _mode),
    "cache_dir": _Setting(None, _path),
    "timeout": _Setting(None, lambda value: BLOCK_SECONDS if value is None else seconds(value)),
    "layout_timeout": _Setting(
        None, lambda value: LAYOUT_SECONDS if value is None else seconds(value)
    ),
    "jobs": _Setting(None, _workers),
    "dot": _Setting(None, _path),
    "capture_show": _Setting(False, _switch, "env"),
    "manifest": _Setting(False, _switch),
    "base_urls": _Setting([], _instance("a list of URLs", list, tuple, str)),
}


class Settings(NamedTuple):
    """The checked settings, with paths made absolute."""

    environments: dict[str, str]
    setup: str
    node_style: Any
    execute: str
    cache_dir: Path
    timeout: float
    layout_timeout: float
    jobs: int | None
    dot: str | None
    capture_show: bool
    manifest: bool

    @classmethod
    def of(cls, app: Sphinx) -> Settings:
        values = _checked(app.config)

        def program(path: str) -> str:
            # A bare name is for PATH to find. A virtual environment's link must not be resolved.
            path = os.path.expanduser(path)
            return (
                os.path.abspath(os.path.join(app.confdir, path)) if os.path.dirname(path) else path
            )

        cache = values["cache_dir"]
        values.update(
            environments={name: program(path) for name, path in values["environments"].items()},
            dot=values["dot"] and program(values["dot"]),
            cache_dir=Path(app.confdir, os.path.expanduser(cache))
            if cache
            else Path(app.doctreedir, DEFAULT_FOLDER),
        )
        return cls(*(values[name] for name in cls._fields))


def _checked(config: Config) -> dict[str, Any]:
    values = {}
    for name, setting in _SETTINGS.items():
        try:
            values[name] = setting.check(config[f"relayviz_{name}"])
        except ValueError as error:
            raise ConfigError(f"relayviz_{name} in conf.py: {error}") from None
    return values


def _exclude_cache(app: Sphinx, config: Config) -> None:
    """Entries are text files, and a cache, of this build or another, may be among the pages."""
    if ".txt" in config.source_suffix:
        entries = (f"**{kind}/{'[0-9a-f]' * 32}.txt" for kind in KINDS)
        config.exclude_patterns = [*config.exclude_patterns, *entries]


def setup(app: Sphinx) -> None:
    for name, setting in _SETTINGS.items():
        types: Any = bool if setting.check is _switch else Any  # Sphinx reads -D by the type.
        app.add_config_value(f"relayviz_{name}", setting.default, setting.rebuild, types=types)
    # Once the extensions have added their suffixes.
    app.connect("config-inited", _exclude_cache, priority=900)
