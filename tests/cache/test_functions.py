"""Hashes of a project's own functions."""

import runpy

import pytest

from sphinxcontrib_relayviz.cache.functions import behaviour_stamp
from tests.environments import ROOT


def stamp(source, file="conf.py"):
    names = {}
    exec(compile(source, file, "exec"), names)
    return behaviour_stamp(names["find"])


@pytest.mark.parametrize(
    "source",
    [
        "def find(t): return t.size == {}",
        "def find(t): return t.size{}",
        "def find(t): return t.size in {{0, {}}}",
        "def find(t, size={}): return size",
        "def find(t, *, size={}): return size",
        "SIZES = (0, ({},))\ndef find(t): return [each in SIZES for each in t]",
        "def size(): return {}\ndef find(t): return find(t - 1) if t else size()",
        "def make(size): return lambda t: size\nfind = make({})",
        "import math\nround = (0, math.floor, math.ceil)[{}]\ndef find(t): return round(t)",
        "from sphinxcontrib_relayviz import Mismatch\ndef find(t): raise Mismatch({})",
    ],
)
def test_it_follows_all_that_a_function_uses_and_not_its_place(source):
    one, two = stamp(source.format(1)), stamp(source.format(2))
    assert one and two and one != two
    assert stamp("\n# Moved.\n" + source.format(1), "other.py") == one


@pytest.mark.parametrize(
    "source",
    [
        "def find(t): return open('sizes').read()",
        "import os\ndef find(t): return os.environ['SIZE']",
        "from os import getenv\ndef helper(): return getenv('SIZE')\nfind = lambda t: helper()",
        "def find(t):\n import sizes\n return sizes.SIZE",
        "SIZES = [1]\ndef find(t): return [each in SIZES for each in t]",
        "def find(t, seen={}): return seen",
        "calls = 0\ndef find(t):\n global calls\n calls += 1",
        "def make(n):\n def find(t):\n  nonlocal n\n  n += 1\n return find\nfind = make(0)",
        "def find(t): return find.size\nfind.size = 1",
        "def find(t): return find.__globals__['SIZE']",
        "def find(t): return LATER",
        "class Sizes: size = 1\ndef find(t): return Sizes.size",
        "class Finder:\n def __call__(self, t): pass\nfind = Finder()",
    ],
)
def test_a_function_that_may_depend_on_more_has_none(source):
    assert stamp(source) is None


def test_the_manuals_finder_has_one(monkeypatch):
    monkeypatch.setattr("sphinxcontrib_relayviz.views.registry._registered", {})
    names = runpy.run_path(str(ROOT / "docs/models/lora.py"))
    assert behaviour_stamp((names["find_lora"], names["rank"]))
