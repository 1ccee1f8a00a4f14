"""Deletes the files of large diagrams once no page of the output refers to them.

It searches the pages themselves, since no record of ours would know of pages that another build
left in the same folder.
"""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

_NAME = r"[0-9a-f]{20}\.(?:js|html)"


def delete_unused(folder: Path, outdir: Path, page_suffix: str, in_use: Collection[str]) -> None:
    """Delete our files in ``folder`` that are neither ``in_use`` nor named by any page."""
    unused = {path.name for path in folder.glob("*") if re.fullmatch(_NAME, path.name)}
    unused.difference_update(in_use)
    reference = re.compile(f"{folder.name}/({_NAME})".encode())
    with suppress(OSError):  # A page that cannot be read may need any of them.
        for parent, _, names in os.walk(outdir):
            for name in names if Path(parent) != folder else ():
                if not unused:
                    return
                if name.endswith((".html", page_suffix)):
                    found = reference.findall(Path(parent, name).read_bytes())
                    unused.difference_update(each.decode() for each in found)
        for name in unused:
            (folder / name).unlink()
