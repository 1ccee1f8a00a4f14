"""Deletes the files of large diagrams once no page of the output refers to them.

The pages themselves are asked. No record could know of those that another build left there.
"""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

_NAME = r"[0-9a-f]{20}\.(?:js|html)"


def delete_unused(folder: Path, outdir: Path, page_suffix: str, in_use: Collection[str]) -> None:
    """Deletes our files in ``folder`` that no page refers to. Those ``in_use`` are not sought."""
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
