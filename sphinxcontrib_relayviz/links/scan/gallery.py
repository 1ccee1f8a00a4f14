"""Relate sphinx-gallery's generated pages to the files that they come from."""

import os
import re
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from pathlib import Path
from tempfile import TemporaryDirectory

from sphinx.config import Config

_LABEL_LINE = re.compile(r"^\.\.\s+_.+:[ \t]*$", re.MULTILINE)
_NOQA = re.compile(r" # noqa: ?E501 *$", re.MULTILINE)


class Galleries:
    def __init__(self, config: Config, source_dir: Path, real: Callable[[Path], Path]) -> None:
        settings = getattr(config, "sphinx_gallery_conf", {})
        self._nested = settings.get("nested_sections", True)
        self._copied = settings.get("copyfile_regex")
        self._header_suffixes = (".txt", *config.source_suffix)

        def folders(key: str) -> list[Path]:
            value = settings.get(key, [])
            listed = value if isinstance(value, list) else [value]
            return [real(source_dir / folder) for folder in listed]

        #: Each folder of scripts, and the folder of its pages.
        self.folders = list(zip(folders("examples_dirs"), folders("gallery_dirs"), strict=False))

    def origins(self, page: Path) -> list[Path]:
        """The files from which the gallery makes `page`: none, if it does not make it."""
        for original, is_root in self.counterparts(page):
            if self._copied and re.match(self._copied, page.name) and original.is_file():
                return [original]
            if page.name == "index.rst" and (header := self._header(original.parent)):
                sections = sorted(original.parent.iterdir()) if is_root else []
                return [header, *filter(None, map(self._header, sections))]
            if page.suffix == ".rst" and original.with_suffix(".py").is_file():
                return [original.with_suffix(".py")]
        return []

    def counterparts(self, page: Path) -> Iterator[tuple[Path, bool]]:
        """The path that `page` would have among a gallery's scripts, for each gallery it is in.

        With each comes whether the page lies in that gallery's top folder.
        """
        for examples, pages in self.folders:
            if pages in page.parents[:2]:
                yield examples / page.relative_to(pages), page.parent == pages

    def regenerated(self, page: Path, text: str, origin: Path, old: bytes, new: bytes) -> str:
        """The `text` of a generated page once `origin` has changed from `old` to `new`.

        Generating it again would lose the output of a tutorial that has been run.
        """
        if origin.suffix == ".py":
            before, after = _text_blocks(old), _text_blocks(new)
        else:
            before, after = ([each.decode().replace("\r\n", "\n")] for each in (old, new))
            if origin != self.origins(page)[0] and (self._nested or _always_drops_labels()):
                # A section's labels are on its own index only.
                before, after = ([_LABEL_LINE.sub("", each[0])] for each in (before, after))
        done = ""
        for _, i, j, k, m in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
            replacements = [*after[k:m], *[""] * (j - i)]
            for block, replacement in zip(before[i:j], replacements, strict=False):
                if match := re.search(_loosely(block), text):
                    done += text[: match.start()] + replacement.strip()
                    text = text[match.end() :]
        return done + text

    def _header(self, folder: Path) -> Path | None:
        names = ("GALLERY_HEADER", "README", "readme")
        files = (folder / (name + suffix) for name in names for suffix in self._header_suffixes)
        return next((file for file in files if os.path.isfile(file)), None)


def _always_drops_labels() -> bool:
    """Whether sphinx-gallery drops a section's labels even with no index of its own.

    Releases before 0.21 do.
    """
    from sphinx_gallery import __version__

    return tuple(map(int, __version__.split(".")[:2])) < (0, 21)


def _loosely(block: str) -> str:
    return r"\s+".join(map(re.escape, block.split()))


def _text_blocks(script: bytes) -> list[str]:
    from sphinx_gallery.py_source_parser import split_code_and_text_blocks

    with TemporaryDirectory() as folder:
        path = Path(folder, "script.py")
        path.write_bytes(script)
        # Called as the gallery calls it, since some projects wrap it.
        blocks = split_code_and_text_blocks(str(path), return_node=True)[1]
    return [_NOQA.sub("", block[1]) for block in blocks if block[0] == "text"]
