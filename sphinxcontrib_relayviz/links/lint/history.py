"""Ask git what became of a file."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from ...project.git import Repository

_MOST_RENAMES = 10
_RENAMES = ("-M", "--name-status", "--diff-filter=DR", "-z")


class GitHistory:
    """The renames and removals that git has on record. Empty outside a repository."""

    def __init__(self, repository: Repository) -> None:
        self._root, self._in_repository = repository.root, repository.exists
        self._git = cache(repository.run)

    def fate(self, names: Sequence[Path]) -> Path | None:
        """The latest name of the file that once had one of `names`, though it may now be gone."""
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
        if staged := self._find(names, self._git("diff", "--cached", *_RENAMES)):
            return staged
        # Finding renames is slow, so look for them only in the commit that took the name away.
        commit = next(filter(None, map(self._removed_by, names)), None)
        return self._find(
            names, self._git("show", "--format=", *_RENAMES, commit) if commit else ""
        )

    def _removed_by(self, name: Path) -> str | None:
        """The latest commit that removed a file. The history is walked once for each folder."""
        options = ("--no-renames", "--diff-filter=D", "--name-only", "-z", "--format=/%H")
        log = self._git("--literal-pathspecs", "log", *options, "--", str(name.parent))
        wanted, commit = name.relative_to(self._root).as_posix(), None
        for field in log.split("\0"):
            if field.startswith("/"):
                commit = field[1:]
            elif field.removeprefix("\n") == wanted:
                return commit
        return None

    def _find(self, names: Sequence[Path], changes: str) -> Path | None:
        fields = iter(changes.split("\0")[:-1])
        for status in fields:
            old = next(fields)
            new = next(fields) if status.startswith("R") else old
            if self._root / old in names:
                return self._root / new
        return None
