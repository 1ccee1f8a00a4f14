"""Ask git what became of a file."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

_MOST_RENAMES = 10


class GitHistory:
    """The renames and removals that git has on record. Empty outside a repository."""

    def __init__(self, folder: Path) -> None:
        self._root = folder
        top = self._git("rev-parse", "--show-toplevel").strip()
        self._in_repository = bool(top)
        self._root = Path(top).resolve() if top else folder

    def fate(self, names: Sequence[Path]) -> Path | None:
        """The last name of the file that once had one of `names`. It may since have gone."""
        names = [name for name in names if self._in_repository and name.is_relative_to(self._root)]
        latest = None
        for _ in range(_MOST_RENAMES):
            if not names or not (step := self._next_name(names)):
                break
            latest = step
            if latest in names or latest.exists():
                break
            names = [latest]
        return latest

    def _next_name(self, names: Sequence[Path]) -> Path | None:
        """The new name after a rename, or the same after a removal."""
        options = ("-M", "--name-status", "--diff-filter=DR", "-z")
        if staged := self._find(names, self._git("diff", "--cached", *options)):
            return staged
        # Finding renames is slow, so look for them only in the commit that took the name away.
        log = ("log", "-1", "--no-renames", "--diff-filter=D", "--format=%H", "--")
        commit = self._git(*log, *map(str, names)).strip()
        return self._find(names, self._git("show", "--format=", *options, commit) if commit else "")

    def _find(self, names: Sequence[Path], changes: str) -> Path | None:
        fields = iter(changes.split("\0")[:-1])
        for status in fields:
            old = next(fields)
            new = next(fields) if status.startswith("R") else old
            if self._root / old in names:
                return self._root / new
        return None

    def _git(self, *arguments: str) -> str:
        # A partial clone must not fetch what it lacks.
        options = ("--no-optional-locks", "--literal-pathspecs", "-c", "protocol.allow=never")
        try:
            return subprocess.run(
                ["git", *options, "-C", str(self._root), *arguments],
                capture_output=True,
                encoding="utf-8",
                errors="surrogateescape",
                timeout=60,
                check=True,
            ).stdout
        except (OSError, subprocess.SubprocessError):
            return ""
