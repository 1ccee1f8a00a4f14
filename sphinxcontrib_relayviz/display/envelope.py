"""A notebook's HTML: a plain image, which a one-line script replaces with the viewer.

Until then the viewer's HTML is the value of an attribute. There, no sanitiser shows its styles as
text, no search index reads its cards, and no XML parser sees its script.
"""

import re
from html import escape, unescape

_OPEN = (
    "(e => e.replaceWith(document.createRange().createContextualFragment(e.dataset.rvViewer)))"
    '(document.getElementById("{}"))'
)
_ENVELOPE = re.compile(
    r'<div id="rv\w+" data-rv-viewer="(?P<viewer>[^"]*)">(?P<image>.*)</div>'
    r"<script>[^<]*</script>",
    re.DOTALL,
)


def sealed(name: str, viewer: str, image: str) -> str:
    """The HTML of an output, from that of its viewer and its image. ``name`` is a unique id."""
    return (
        f'<div id="{name}" data-rv-viewer="{escape(viewer)}">{image}</div>'
        f"<script>{_OPEN.format(name)}</script>"
    )


def opened(html: str) -> tuple[str, str] | None:
    """The viewer and the image in HTML that ``sealed`` made. None for any other HTML."""
    match = _ENVELOPE.fullmatch(html.strip())
    return (unescape(match["viewer"]), match["image"]) if match else None
