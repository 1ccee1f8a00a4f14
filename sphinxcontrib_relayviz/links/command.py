"""The `relayviz links` commands."""

from __future__ import annotations

import argparse


def add_parser(subparsers: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    links = subparsers.add_parser("links", help="turn hard-coded links into cross-references")
    links.add_subparsers(title="commands", metavar="COMMAND", required=True)
