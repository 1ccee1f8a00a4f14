"""Arguments that several commands take."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path


def existing_folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise ArgumentTypeError(f"{text} is not a folder")
    return Path(text)


def add_project_arguments(parser: ArgumentParser) -> None:
    """Adds the arguments that say where a Sphinx project is."""
    add = parser.add_argument
    add("source_dir", metavar="SOURCEDIR", type=existing_folder, help="the Sphinx source folder")
    add(
        "--conf-dir",
        metavar="DIR",
        type=existing_folder,
        help="conf.py's folder (default: SOURCEDIR)",
    )
