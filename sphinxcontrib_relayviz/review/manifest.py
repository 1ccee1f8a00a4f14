"""The manifest: what an HTML build's diagrams were, as data. Every format stays readable."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from ..cache.keys import key_of
from ..errors import RelayvizError

FORMAT = 1
FILE_NAME = "relayviz-manifest.json"
_MARKER = "relayviz_manifest"


class ManifestError(RelayvizError):
    """A folder has no manifest that this release can read."""


class Diagram(NamedTuple):
    """One diagram of a build."""

    page: str
    #: Its place among the page's diagrams, from 1.
    number: int
    name: str
    #: A short hash for each line of its code, or for its file's name.
    code: list[str]
    #: The view options that were given.
    options: dict[str, Any]
    #: The key of its saved graph among the manifest's. Empty if it was not drawn.
    graph: str
    #: A hash of all that the graph was made from, our own readers aside. Empty if not known.
    origin: str
    #: Why it could not be drawn. With no graph and no failure, the build left it out.
    failure: str


class Manifest(NamedTuple):
    #: A hash of the readers that made the graphs.
    readers: str
    diagrams: list[Diagram]
    #: Each saved graph's JSON, by its hash.
    graphs: dict[str, str]

    def dumps(self) -> str:
        diagrams = [diagram._asdict() for diagram in self.diagrams]
        return json.dumps({_MARKER: FORMAT, **self._asdict(), "diagrams": diagrams}) + "\n"


def line_hashes(lines: Iterable[str]) -> list[str]:
    """Enough to tell how alike two pieces of code are, without publishing either."""
    return [key_of(" ".join(line.split()))[:8] for line in lines if line.strip()]


def read_manifest(folder: Path) -> Manifest:
    path = folder / FILE_NAME
    again = "Build that site again, with relayviz_manifest = True in conf.py."
    try:
        document = json.loads(path.read_bytes())
        if (version := _checked(document[_MARKER], int)) > FORMAT:
            message = f"{path} is in format {version}, and this release reads up to format {FORMAT}"
            raise ManifestError(message, remedy="Upgrade sphinxcontrib-relayviz.")
        return _manifest(document)
    except (FileNotFoundError, NotADirectoryError):
        raise ManifestError(_missing(folder), remedy=again) from None
    except OSError as error:
        raise ManifestError(f"cannot read {path}: {error.strerror}") from None
    except KeyError as error:
        raise ManifestError(f"{path} is damaged: it lacks {error}", remedy=again) from None
    except (AttributeError, RecursionError, TypeError, ValueError) as error:
        raise ManifestError(f"{path} is damaged: {error}", remedy=again) from None


def _missing(folder: Path) -> str:
    if not folder.is_dir():
        return f"there is no folder {folder}"
    below = "".join(
        f" ({each.parent} has one)" for each in sorted(folder.glob(f"*/{FILE_NAME}"))[:1]
    )
    return f"{folder} has no {FILE_NAME}{below}"


def _manifest(document: Any) -> Manifest:
    graphs = document["graphs"]
    if any(key_of(text) != key for key, text in graphs.items()):
        raise ValueError("a graph does not have its hash")
    diagrams = [_diagram(each) for each in _checked(document["diagrams"], list)]
    if any(each.graph and each.graph not in graphs for each in diagrams):
        raise ValueError("a diagram's graph is missing")
    return Manifest(_checked(document["readers"], str), diagrams, graphs)


def _diagram(data: Any) -> Diagram:
    kinds = {"number": int, "code": list, "options": dict}
    diagram = Diagram(*(_checked(data[name], kinds.get(name, str)) for name in Diagram._fields))
    for line in diagram.code:
        _checked(line, str)
    return diagram


def _checked(value: Any, kind: type) -> Any:
    if type(value) is not kind:
        raise TypeError(f"expected {kind.__name__}, not {type(value).__name__}")
    return value
