"""The manifest: what an HTML build's diagrams were, as data. Every format stays readable."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from ..cache.keys import key_of
from ..errors import RelayvizError
from ..records import Decoder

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
    """A short hash of each line. They tell how alike two blocks are, without publishing either."""
    return [key_of(" ".join(line.split()))[:8] for line in lines if line.strip()]


def read_manifest(folder: Path) -> Manifest:
    path = folder / FILE_NAME
    again = "Build that site again, with relayviz_manifest = True in conf.py."
    try:
        decode = Decoder().decode
        document = decode(dict[str, Any], json.loads(path.read_bytes()))
        if type(version := document.pop(_MARKER, None)) is not int:
            raise ValueError(f'it has no "{_MARKER}" format number')
        if version > FORMAT:
            message = f"{path} is in format {version}, and this release reads up to format {FORMAT}"
            raise ManifestError(message, remedy="Upgrade sphinxcontrib-relayviz.")
        return _whole(decode(Manifest, document))
    except (FileNotFoundError, NotADirectoryError):
        raise ManifestError(_missing(folder), remedy=again) from None
    except OSError as error:
        raise ManifestError(f"cannot read {path}: {error.strerror}") from None
    except (RecursionError, ValueError) as error:
        raise ManifestError(f"{path} is damaged: {error}", remedy=again) from None


def _missing(folder: Path) -> str:
    if not folder.is_dir():
        return f"there is no folder {folder}"
    below = "".join(
        f" ({each.parent} has one)" for each in sorted(folder.glob(f"*/{FILE_NAME}"))[:1]
    )
    return f"{folder} has no {FILE_NAME}{below}"


def _whole(manifest: Manifest) -> Manifest:
    """The manifest, or ValueError if one of its graphs is altered or missing."""
    if any(key_of(text) != key for key, text in manifest.graphs.items()):
        raise ValueError("a graph does not have its hash")
    if any(each.graph and each.graph not in manifest.graphs for each in manifest.diagrams):
        raise ValueError("a diagram's graph is missing")
    return manifest
