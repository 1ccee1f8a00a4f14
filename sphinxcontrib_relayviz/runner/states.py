"""The state of a project's files, as the worker records it and the cache later checks it."""

import codecs
import hashlib
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

ABSENT, UNREADABLE = "absent", "unreadable"
_CHUNK = 1 << 20
#: As it is before the tracker watches it.
_stat = os.stat


def absolute(given: Any) -> str:
    """Empty for what is no path, such as a descriptor.

    A ``..`` after a symbolic link stays: it leads up from the link's target.
    """
    try:
        path = os.fsdecode(given)
        if os.pardir not in path:
            return os.path.abspath(path)
        whole = Path()
        for part in Path(path).absolute().parts:
            goes_up = part == os.pardir and whole.name != os.pardir and not whole.is_symlink()
            whole = whole.parent if goes_up else whole / part
        return str(whole)
    except (OSError, TypeError, ValueError):
        return ""


def prefixes(folders: Iterable[str]) -> tuple[str, ...]:
    return tuple(os.path.join(folder, "") for folder in folders if folder)


def relative(path: str, root: str) -> str:
    """The same name on every machine."""
    head, up, tail = path.partition(f"{os.sep}{os.pardir}{os.sep}")
    try:
        return f"{os.path.relpath(head, root)}{up}{tail}".replace(os.sep, "/")
    except ValueError:  # On another drive.
        return path


def name_of(path: str, root: str) -> str:
    """As ``relative``, but what is hidden in the home folder is named from there: ``~/.cache``."""
    home = os.path.expanduser("~")
    hidden, _, _ = relative(path, home).partition("/")
    is_hidden = hidden.startswith(".") and hidden not in (os.curdir, os.pardir)
    if is_hidden and not root.startswith(os.path.join(home, hidden)):
        return f"~/{relative(path, home)}"
    return relative(path, root)


def path_of(name: str, root: str) -> str:
    """The file that ``name_of`` gave this name."""
    return absolute(os.path.expanduser(name) if name[:3] == "~/." else os.path.join(root, name))


def user_cache() -> str:
    return os.environ.get("XDG_CACHE_HOME") or os.path.expanduser(f"~{os.sep}.cache")


def presence(path: str) -> str:
    try:
        mode = os.stat(path).st_mode
    except (OSError, ValueError):
        return ABSENT
    return "file" if stat.S_ISREG(mode) else "folder" if stat.S_ISDIR(mode) else "special"


def status(path: str) -> str:
    """Text that differs once a file has been written or made. Empty if there is none."""
    try:
        found = _stat(path)
    except (OSError, ValueError):
        return ""
    # A folder's time changes with any file in it, and that does not make the others the job's.
    return "folder" if stat.S_ISDIR(found.st_mode) else f"{found.st_size} {found.st_mtime_ns}"


def content(path: str) -> str:
    """A hash of the file. Text has the same one with any line ends, and with a BOM."""
    if (kind := presence(path)) != "file":
        return kind
    digest = hashlib.sha256()
    try:
        with open(path, "rb") as file:
            chunk = file.read(_CHUNK)
            is_text = b"\0" not in chunk[:8000]  # Git's rule.
            chunk = chunk.removeprefix(codecs.BOM_UTF8) if is_text else chunk
            while chunk:
                if is_text and b"\r" in chunk:
                    chunk += file.read(1) if chunk.endswith(b"\r") else b""
                    chunk = chunk.replace(b"\r\n", b"\n")
                digest.update(chunk)
                chunk = file.read(_CHUNK)
    except OSError:
        return UNREADABLE
    return digest.hexdigest()[:32]


def listing(path: str) -> str:
    """A hash of a folder's names, but for those that tools leave behind."""
    try:
        names = os.listdir(path)
    except (OSError, ValueError):
        return ABSENT
    return hashlib.sha256(os.fsencode("/".join(_kept(names)))).hexdigest()[:32]


def _kept(names: Iterable[str]) -> list[str]:
    return sorted(n for n in names if n[0] != "." and n not in ("__pycache__", "_build"))


def files_under(path: str) -> Iterator[str]:
    """In a fixed order, and but for those that tools leave behind."""
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = _kept(subfolders)
        yield from (os.path.join(folder, name) for name in _kept(names))


def tree(path: str) -> str:
    """A hash of the names and contents of all the files under a folder."""
    digest = hashlib.sha256()
    for file in files_under(path):
        digest.update(os.fsencode(f"{relative(file, path)}\0{content(file)}\0"))
    return digest.hexdigest()[:32] if presence(path) == "folder" else ABSENT


def journal(path: str) -> str:
    """The content of a database's journal. An empty one, which any reader leaves, is as none."""
    return content(path) if presence(path) == "file" and os.path.getsize(path) else ABSENT


def time_of_change(path: str) -> str:
    return ABSENT if presence(path) == ABSENT else str(os.stat(path).st_mtime_ns)


def carried_tvm(origin: str) -> str:
    from .installs import tvm_stamp

    return tvm_stamp(origin)


def size(path: str) -> str:
    return f"{os.path.getsize(path)} bytes" if (kind := presence(path)) == "file" else kind


def link_target(path: str) -> str:
    return relative(os.path.realpath(path), os.path.realpath(os.path.dirname(path)))


def _access(mode: int) -> Callable[[str], str]:
    return lambda path: ABSENT if presence(path) == ABSENT else str(os.access(path, mode))


#: What a snippet can learn about a path, by the name of its section in a cache entry.
OBSERVERS = {
    "files": content,
    "probes": presence,
    "folders": listing,
    "trees": tree,
    "journals": journal,
    "sizes": size,
    "times": time_of_change,
    "carried": carried_tvm,
    "links": link_target,
    "readable": _access(os.R_OK),
    "writable": _access(os.W_OK),
    "executable": _access(os.X_OK),
}


def is_installed(path: str) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.split(os.sep))


def search_path(file: str, folder: str, sys_path: Iterable[str]) -> list[str]:
    """Where a snippet finds modules, ahead of those that are installed."""
    beside_script = [os.path.dirname(file)] if file.lower().endswith(".py") else []
    return list(dict.fromkeys([*beside_script, folder, *sys_path]))


def locate(module: str, search: Iterable[str], root: str) -> str:
    """The project's own file or folder that ``import module`` would find."""
    stems = [os.path.join(folder, module) for folder in search if not is_installed(folder)]
    files = [stem + end for stem in stems for end in (f"{os.sep}__init__.py", ".py")]
    for kind, paths in (("file", files), ("folder", stems)):
        for path in paths:
            if presence(path) == kind:
                return relative(path, root)
    return ABSENT
