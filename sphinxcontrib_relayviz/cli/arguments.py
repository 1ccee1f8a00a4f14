"""Types of argument that several commands take."""

from argparse import ArgumentTypeError
from pathlib import Path


def existing_folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise ArgumentTypeError(f"{text} is not a folder")
    return Path(text)
