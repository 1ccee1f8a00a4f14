"""What sphinx-markdown-builder needs: it copies no images, and knows no figures or captions."""

import re
from collections.abc import Iterable
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.osutil import copyfile, ensuredir, relative_uri

_FOLDER = "_images"


def adapt(app: Sphinx, docname: str, placed: Iterable[nodes.Element]) -> None:
    """Copy these nodes' images into the output, and turn images and captions into paragraphs.

    For any builder but Markdown, this does nothing.
    """
    if app.builder.format != "markdown":
        return
    for root in placed:
        for image in list(root.findall(nodes.image)):
            _link_to_copy(app, docname, image)
            if not isinstance(image.parent, nodes.paragraph):
                image.parent.replace(image, paragraph := nodes.paragraph())
                paragraph += image
        for caption in list(root.findall(nodes.caption)):
            caption.replace_self(nodes.paragraph("", "", *caption.children))


def _link_to_copy(app: Sphinx, docname: str, image: nodes.image) -> None:
    source, folder = Path(image["uri"]), Path(app.outdir, _FOLDER)
    ensuredir(folder)
    if not (folder / source.name).is_file():  # Its name is a hash of what it holds.
        copyfile(source, folder / source.name)
    image["uri"] = relative_uri(docname, f"{_FOLDER}/{source.name}")
    # The builder writes it between brackets as it is.
    image["alt"] = re.sub(r"[\\\[\]`*_<>&]", r"\\\g<0>", " ".join(image["alt"].split()))
