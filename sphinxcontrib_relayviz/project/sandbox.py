"""Have Sphinx read a project with no network, nothing run and nothing written into it."""

import io
import logging
import os
import pickle
import re
import shutil
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, redirect_stdout
from copy import copy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sphinx.application import ENV_PICKLE_FILENAME, Sphinx
from sphinx.config import Config
from sphinx.environment import CONFIG_CHANGED, CONFIG_OK, BuildEnvironment
from sphinx.pycode import ModuleAnalyzer
from sphinx.util import get_filetype
from sphinx.util.docutils import docutils_namespace, patch_docutils

from ..collector import collecting_seldom
from ..private.docutils import states_on_demand
from ..private.sphinx import HookedSphinx
from .builder import SandboxBuilder
from .failures import explaining_failures
from .generated import GeneratedFiles
from .git import Repository
from .mirror import Mirror
from .standins import add_stand_ins

_RUN_NOTHING = {
    "relayviz_execute": "skip",
    "plot_gallery": "False",
    "nb_execution_mode": "off",
    "nb_execution_excludepatterns": ["*"],  # a notebook's own metadata can set the mode
    "nbsphinx_execute": "never",
}
_ASKS_TO_RUN = re.compile(r"""(\bexecute["']?\s*:\s*["']?)(?:always|auto)\b""")
_FAILED_IMPORT = re.compile(r"failed to import (?:\w+ )?'?([\w.]*\w)(?:' from module '([\w.]+))?")


@contextmanager
def read_project(source_dir: Path, conf_dir: Path | None = None) -> Iterator["Sandbox"]:
    """Give the Sphinx application, once it has read every page."""
    with open_project(source_dir, conf_dir) as app:
        app.read()
        yield app


@contextmanager
def open_project(
    source_dir: Path,
    conf_dir: Path | None = None,
    *,
    doctrees: Path | None = None,
    as_cloned: bool = False,
) -> Iterator["Sandbox"]:
    """Give a Sphinx application that has not yet read its pages.

    It works in a mirror, so `app.srcdir` is temporary: `app.mirror.real(path)` gives the true path.
    It will not read the pages that are up to date in `doctrees`, an earlier build's folder. With
    `as_cloned`, the pages that git ignores are absent, and `app.generated` tells which pages the
    build made.
    """
    source_dir = source_dir.resolve()
    conf_dir = (conf_dir or source_dir).resolve()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="relayviz-")))
        repository = Repository(source_dir)
        mirror = Mirror(scratch / "mirror", _project_folder(repository, source_dir, conf_dir))
        generated = GeneratedFiles(mirror, repository, source_dir)
        stack.enter_context(_offline())
        stack.enter_context(collecting_seldom())
        stack.enter_context(states_on_demand())
        stack.enter_context(_imports_undone(mirror))
        stack.enter_context(redirect_stdout(sys.stderr))  # conf.py may print
        with explaining_failures(mirror, source_dir):
            mirror.copy_tree(source_dir)
            if conf_dir != source_dir:
                mirror.copy_files(conf_dir)
            if doctrees:
                _link_doctrees(doctrees.resolve(), scratch / "doctrees", mirror)
            # `python -m sphinx` imports from the folder that it runs in, which is often conf.py's.
            sys.path += [str(mirror.twin(conf_dir)), os.getcwd()]
            stack.enter_context(patch_docutils(mirror.twin(conf_dir)))
            stack.enter_context(docutils_namespace())
            with generated.as_in_a_fresh_clone() if as_cloned else nullcontext():
                app = Sandbox(mirror, generated, source_dir, conf_dir, scratch, doctrees)
            generated.restore_wanted(app.config.root_doc)
        yield app


class Sandbox(HookedSphinx):
    """A Sphinx application that lives in a mirror."""

    builder: SandboxBuilder

    def __init__(
        self,
        mirror: Mirror,
        generated: GeneratedFiles,
        source_dir: Path,
        conf_dir: Path,
        scratch: Path,
        doctrees: Path | None,
    ) -> None:
        self.mirror, self.generated, self.source_dir = mirror, generated, source_dir
        #: The intersphinx projects whose inventories are only on the network.
        self.unread_inventories: list[str] = []
        self._earlier_doctrees = doctrees
        self._log = io.StringIO()
        super().__init__(
            mirror.twin(source_dir),
            mirror.twin(conf_dir),
            scratch / "out",
            scratch / "doctrees",
            SandboxBuilder.name,
            {**_RUN_NOTHING, "relayviz_cache_dir": str(scratch / "cache")},
            status=None,
            warning=self._log,
        )
        # Sphinx makes a record of every event, only to drop it.
        logging.getLogger("sphinx").setLevel(logging.WARNING)

    def read(self) -> None:
        with explaining_failures(self.mirror, self.source_dir):
            self.builder.read()
        self.generated.note_changes()

    def failed_imports(self) -> list[str]:
        """The names that autodoc and autosummary have warned of being unable to import."""
        found = _FAILED_IMPORT.findall(self._log.getvalue())
        return sorted({f"{module}.{name}".lstrip(".") for name, module in found})

    def preload_builder(self, name: str) -> None:
        # The one step between loading the extensions and `config-inited`.
        self.add_builder(SandboxBuilder, override=True)
        add_stand_ins(self)
        # Sphinx adds the extensions' suffixes to its default, which would outlive this project.
        self.config.source_suffix = copy(self.config.source_suffix)
        self.connect("config-inited", self._confine_gallery, priority=0)
        self.connect("config-inited", self._keep_local_inventories, priority=900)
        self.connect("source-read", self._keep_notebook_from_running)

    def _keep_notebook_from_running(self, app: Sphinx, docname: str, text: list[str]) -> None:
        """Turn off execution in a notebook's own metadata, which overrules nbsphinx's setting."""
        filetype = get_filetype(self.config.source_suffix, self.env.doc2path(docname))
        if filetype == "jupyter_notebook":
            text[0] = _ASKS_TO_RUN.sub(r"\1never", text[0])

    def _confine_gallery(self, app: Sphinx, config: Config) -> None:
        if "sphinx_gallery_conf" not in config:
            return

        def confined(folder: str | Path, *, written: bool) -> str | Path:
            real = self.mirror.real(self.srcdir / folder)
            if written and not (self.srcdir / folder).resolve().is_relative_to(self.mirror.root):
                self.mirror.copy_tree(real)
            return str(self.mirror.twin(real)) if Path(folder).is_absolute() else folder

        gallery = config.sphinx_gallery_conf = dict(config.sphinx_gallery_conf)
        gallery.pop("parallel", None)  # workers would not be offline, and have nothing to run
        for key in ("examples_dirs", "gallery_dirs", "backreferences_dir"):
            written = key != "examples_dirs"
            if isinstance(folders := gallery.get(key), list):
                gallery[key] = [confined(folder, written=written) for folder in folders]
            elif folders:
                gallery[key] = confined(folders, written=written)

    def _keep_local_inventories(self, app: Sphinx, config: Config) -> None:
        if "intersphinx_mapping" not in config:
            return
        local = {}
        for key, (name, (uri, places)) in config.intersphinx_mapping.items():
            if files := tuple(place for place in places if "://" not in (place or uri)):
                local[key] = (name, (uri, files))
            else:
                self.unread_inventories.append(name)
        config.intersphinx_mapping = local

    def earlier_environment(self) -> BuildEnvironment | None:
        """The earlier build's environment, which Sphinx would refuse for having moved."""
        if self._earlier_doctrees is None:
            return None
        saved = self._earlier_doctrees / ENV_PICKLE_FILENAME
        try:
            env: BuildEnvironment = pickle.loads(saved.read_bytes())
            if Path(env.srcdir) != self.mirror.real(self.srcdir):
                return None
            env.srcdir = self.srcdir
            env.setup(self)
        except Exception:  # damaged, or from another Sphinx: as in a build, start afresh
            return None
        # Our own overrides change the settings, but not what the pages say.
        edited = (self.confdir / "conf.py").stat().st_mtime > saved.stat().st_mtime
        if env.config_status == CONFIG_CHANGED and not edited:
            env.config_status = CONFIG_OK
        return env


def _project_folder(repository: Repository, source_dir: Path, conf_dir: Path) -> Path:
    """The folder that holds all that the docs are likely to read."""
    if repository.exists:
        return repository.root
    docs = conf_dir if source_dir.is_relative_to(conf_dir) else source_dir
    # The layout of sphinx-quickstart has docs/source.
    return docs.parent.parent if docs.name == "source" else docs.parent


def _link_doctrees(earlier: Path, ours: Path, mirror: Mirror) -> None:
    for doctree in earlier.rglob("*.doctree"):
        link = ours / doctree.relative_to(earlier)
        link.parent.mkdir(parents=True, exist_ok=True)
        (os.symlink if mirror.can_link else shutil.copy2)(doctree, link)


@contextmanager
def _offline() -> Iterator[None]:
    """Keep HTTP clients off the network, by failing the name look-up that they begin with."""

    def refuse(host: object, *args: object, **kwargs: object) -> Any:
        raise OSError(f"relayviz reads a project without the network, so {host} is out of reach")

    look_up, socket.getaddrinfo = socket.getaddrinfo, refuse
    try:
        yield
    finally:
        socket.getaddrinfo = look_up


@contextmanager
def _imports_undone(mirror: Mirror) -> Iterator[None]:
    """Leave no `__pycache__` in the project, and no module from the mirror in this process."""
    path, no_bytecode, known = sys.path[:], sys.dont_write_bytecode, set(sys.modules)
    sys.dont_write_bytecode = True
    ModuleAnalyzer.cache.clear()  # it tells autodoc which file a page depends on
    try:
        yield
    finally:
        sys.path[:], sys.dont_write_bytecode = path, no_bytecode
        ModuleAnalyzer.cache.clear()
        for name in sys.modules.keys() - known:
            file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
            if str(file).startswith(str(mirror.root)):
                del sys.modules[name]
