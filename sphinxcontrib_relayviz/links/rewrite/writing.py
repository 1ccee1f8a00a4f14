"""Write new texts to their files, all or none, or show them as a diff."""

import difflib
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import mkstemp

from ...errors import RelayvizError
from ..lint.findings import shown
from ..scan.source import SourceFile


def write_all(texts: Mapping[SourceFile, str]) -> None:
    """Every new file, and a copy of every old one, is on disk before the first is put in place."""
    temporary: list[Path] = []
    replaced: list[tuple[Path, Path]] = []

    def beside(path: Path, content: bytes) -> Path:
        descriptor, name = mkstemp(prefix=".relayviz-", dir=path.parent)
        temporary.append(Path(name))
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        status = path.stat()
        with suppress(OSError, AttributeError):  # only root may, and not on Windows
            os.chown(name, status.st_uid, status.st_gid)
        shutil.copymode(path, name)
        return Path(name)

    try:
        staged = []
        # jupytext will not open a pair whose .ipynb is the newer file.
        for source, text in sorted(texts.items(), key=lambda each: each[0].path.suffix != ".ipynb"):
            path = source.path
            staged.append((source, beside(path, source.encode(text)), beside(path, source.saved)))
        for source, new, old in staged:
            path = source.path
            if path.read_bytes() != source.saved:
                raise OSError("it was changed while relayviz was running")
            replaced.append((old, path))
            os.replace(new, path)
    except BaseException as error:  # Ctrl-C too
        for old, original in replaced:
            if original.read_bytes() != old.read_bytes():
                os.replace(old, original)
        if isinstance(error, OSError | UnicodeError):
            cause = getattr(error, "strerror", None) or error
            message = f"cannot write {shown(path)}: {cause}. No file was changed."
            raise RelayvizError(message) from error
        raise
    finally:
        for leftover in temporary:
            leftover.unlink(missing_ok=True)


def diff(texts: Mapping[SourceFile, str]) -> bytes:
    """A patch, in the files' own encodings and line ends."""
    lines = []
    for source in sorted(texts, key=lambda source: source.path):
        name = os.fsencode(shown(source.path).lstrip("/"))
        old, new = (
            each.splitlines(keepends=True) for each in (source.saved, source.encode(texts[source]))
        )
        for line in difflib.diff_bytes(difflib.unified_diff, old, new, b"a/" + name, b"b/" + name):
            lines += [line] if line.endswith(b"\n") else [line, b"\n\\ No newline at end of file\n"]
    return b"".join(lines)
