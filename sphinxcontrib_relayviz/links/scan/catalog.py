"""Which files each page is written in."""

import json
import os
import re
from collections.abc import Callable, Container, Iterator
from functools import cache
from pathlib import Path

from sphinx.environment import BuildEnvironment

from ...errors import RelayvizError
from .gallery import Galleries
from .markup import Syntax
from .notebook import NotebookFile
from .source import FileKind, SourceFile

_INCLUDE = re.compile(
    r"(?:\.\.[ \t]+include::|\{include\})[ \t]+(?P<name>[^\r\n]*\S)"
    r"(?P<options>(?:[ \t]*\r?\n[# \t]*:[-\w]+:[^\r\n]*)*)"
)
_AS_CODE = re.compile(r"\n[# \t]*:(?:literal|code):")
_SYNTAXES = {
    "restructuredtext": Syntax.REST,
    "markdown": Syntax.MYST,
    "myst-nb": Syntax.MYST,
    "jupyter_notebook": Syntax.PANDOC,
}
# A comment at the top of a file, in any of the markups.
_SAYS_GENERATED = re.compile(
    r"\A\ufeff?\s*(?:\.\.\s(?![^\n]*::)|<!--|%)[^\n]*(?:\n[^\n]+){0,2}?"
    r"(?:do not edit|@generated|(?:file|page) (?:is|was) auto(?:matically |-)?generated)",
    re.IGNORECASE,
)


class SourceCatalog:
    """The hand-written files of each page. `real` maps Sphinx's paths to those that people edit."""

    def __init__(
        self,
        env: BuildEnvironment,
        real: Callable[[Path], Path] = Path.resolve,
        generated: Container[Path] = (),
    ) -> None:
        self._env = env
        self._real = cache(real)
        self._is_generated = cache(generated.__contains__)
        self._sources: dict[Path, SourceFile] = {}
        self.galleries = Galleries(env.config, Path(env.srcdir), real)
        #: The files that `sources` has skipped: those that are generated, and those that it cannot
        #: scan.
        self.generated: set[Path] = set()
        self.unsupported: set[Path] = set()
        #: The files that a page includes, but that do not exist.
        self.missing: set[Path] = set()

    def source(self, path: Path, kind: FileKind, syntax: Syntax = Syntax.REST) -> SourceFile:
        if path not in self._sources:
            self._sources[path] = (
                NotebookFile(path, syntax)
                if path.suffix == ".ipynb"
                else SourceFile(path, kind, self._env.config.source_encoding, syntax)
            )
        return self._sources[path]

    def path(self, docname: str) -> Path:
        return self._real(Path(self._env.doc2path(docname)))

    def dependencies(self, docname: str) -> set[Path]:
        names = self._env.dependencies.get(docname, ())
        return {self._real(Path(self._env.srcdir, name)) for name in names}

    def sources(self, docname: str) -> list[SourceFile]:
        """The hand-written files of a page: its own or its gallery script, then their includes."""
        found, config = list(self._own_sources(docname)), self._env.config
        texts = [(source.text, source.syntax) for source in found]
        if not found and (syntax := self._syntax(self.path(docname))):
            # A generated page may include a file that people write.
            texts.append((self.text_as_read(docname), syntax))
        texts.append((f"{config.rst_prolog}\n{config.rst_epilog}", Syntax.REST))
        for text, syntax in texts:
            for name, options in _INCLUDE.findall(text) if "include" in text else ():
                path = self._real(as_read := Path(self._env.relfn2path(name, docname)[1]))
                if _AS_CODE.search(options) or path not in self.dependencies(docname):
                    continue
                if not os.path.exists(as_read):
                    self.missing.add(path)
                    continue
                inherited = Syntax.MYST if syntax is Syntax.MYST else Syntax.REST
                included = self._hand_written(path, self._syntax(path) or inherited)
                if included and included not in found:
                    found.append(included)
                    texts.append((included.text, included.syntax))
        return found

    def text_as_read(self, docname: str) -> str:
        """The text of the file that Sphinx has read, which may be a generated one."""
        path = Path(self._env.doc2path(docname))
        return path.read_text(self._env.config.source_encoding, "replace") if path.exists() else ""

    def _own_sources(self, docname: str) -> Iterator[SourceFile]:
        path = self.path(docname)
        if path.stem == "sg_execution_times":  # sphinx-gallery's own table, which has no source
            return
        syntax = self._syntax(path)
        if path.suffix == ".nblink" and os.path.isfile(path):  # nbsphinx-link's pointer
            linked = json.loads(path.read_bytes())["path"]
            path, syntax = self._real(path.parent / linked), Syntax.PANDOC
        for origin in self.galleries.origins(path) or [path]:
            if source := self._hand_written(origin, syntax, is_script=origin.suffix == ".py"):
                yield source

    def _hand_written(
        self, path: Path, syntax: Syntax | None, is_script: bool = False
    ) -> SourceFile | None:
        if self._is_generated(path) or not os.path.isfile(path):
            self.generated.add(path)
            return None
        if syntax is None:
            self.unsupported.add(path)
            return None
        kind = FileKind.REST if syntax is Syntax.REST else FileKind.MARKDOWN
        try:
            source = self.source(path, FileKind.GALLERY_SCRIPT if is_script else kind, syntax)
        except RelayvizError:
            if path.suffix != ".ipynb":
                raise
            self.unsupported.add(path)
            return None
        if _SAYS_GENERATED.match(source.text):
            self.generated.add(path)
            return None
        return source

    def _syntax(self, path: Path) -> Syntax | None:
        """The markup of a file. None if we cannot scan it, as with a notebook kept as a script."""
        for suffix, filetype in self._env.config.source_suffix.items():
            if path.name.endswith(suffix) and path.suffix != ".py":
                syntax = _SYNTAXES.get(filetype or "restructuredtext")
                # Without MyST, Sphinx takes a README.md for reST. A role would spoil it.
                is_mistaken = syntax is Syntax.REST and path.suffix in (".md", ".ipynb")
                # Other extensions, such as m2r2, read a Markdown that has none of MyST's roles.
                is_foreign = (
                    syntax is Syntax.MYST and "myst_enable_extensions" not in self._env.config
                )
                return None if is_mistaken or is_foreign else syntax
        return None
