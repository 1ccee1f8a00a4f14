"""Asks git about a project's files. Outside a repository, or without git, it learns nothing."""

import subprocess
from functools import cached_property
from pathlib import Path


class Repository:
    """The git repository that holds `folder`."""

    def __init__(self, folder: Path) -> None:
        self.root = self._folder = folder
        top = self.run("rev-parse", "--show-toplevel").strip()
        self.exists = bool(top)
        self.root = Path(top).resolve() if top else folder

    def ignores(self, path: Path) -> bool:
        """Whether this file is on disk only, and will be in no clone."""
        return bool(self._ignored) and not self._ignored.isdisjoint((path, *path.parents))

    def would_ignore(self, path: Path) -> bool:
        """Whether git's rules would ignore this file, which need not exist."""
        return bool(self._rules_apply and self.run("check-ignore", str(path)))

    def tracks(self, path: Path) -> bool:
        return path in self._tracked

    def files_with(self, text: str) -> list[Path]:
        """The tracked files that hold this text."""
        names = self.run("grep", "-lzF", "-e", text) if self.exists else ""
        return [self.root / name for name in names.split("\0")[:-1]]

    @cached_property
    def _rules_apply(self) -> bool:
        """Whether git's ignore rules tell us anything.

        They do not where the project's whole folder is ignored, as a staging copy may be.
        """
        return self.exists and not self.run("check-ignore", str(self._folder))

    @cached_property
    def _ignored(self) -> set[Path]:
        options = ("--others", "--ignored", "--exclude-standard", "--directory")
        return self._files(*options) if self._rules_apply else set()

    @cached_property
    def _tracked(self) -> set[Path]:
        return self._files("--cached") if self.exists else set()

    def _files(self, *options: str) -> set[Path]:
        return {self.root / name for name in self.run("ls-files", "-z", *options).split("\0")[:-1]}

    def run(self, *arguments: str) -> str:
        """What a git command prints, or '' if it fails."""
        # A partial clone must not fetch what it lacks.
        options = ("--no-optional-locks", "-c", "protocol.allow=never")
        try:
            return subprocess.run(
                ["git", *options, "-C", str(self.root), *arguments],
                capture_output=True,
                encoding="utf-8",
                errors="surrogateescape",
                timeout=60,
                check=True,
            ).stdout
        except (OSError, subprocess.SubprocessError):
            return ""
