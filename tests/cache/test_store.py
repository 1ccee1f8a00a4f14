import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from sphinxcontrib_relayviz.cache.keys import key_of
from sphinxcontrib_relayviz.cache.store import Store, Unusable

KEY, OTHER = key_of("a"), key_of("b")


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "cache")


@pytest.mark.parametrize("text", ["", "é\r\n%0D%25\r", "\nsha256 0\n", "\ud800\0"])
def test_text_comes_back_exactly_whatever_git_does_to_line_ends(store, text):
    store.put("graphs", KEY, text)
    assert store.get("graphs", KEY) == text
    path = store.path("graphs", KEY)
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert store.get("graphs", KEY) == text


def test_keys_tell_parts_apart():
    assert key_of("ab", "c") != key_of("a", "bc")


def test_no_cut_or_changed_byte_is_believed(store):
    store.put("graphs", KEY, "some text")
    path = store.path("graphs", KEY)
    whole = path.read_bytes()
    for index in range(len(whole) - 1):
        path.write_bytes(whole[:index])
        with pytest.raises(Unusable, match="truncated"):
            store.read("graphs", KEY)
        path.write_bytes(whole[:index] + b"~" + whole[index + 1 :])
        assert store.get("graphs", KEY) is None


def test_an_entry_under_another_name_is_not_believed(store):
    store.put("graphs", KEY, "text")
    store.path("graphs", KEY).rename(store.path("graphs", OTHER))
    assert store.get("graphs", OTHER) is None


def test_a_read_only_cache_is_one_problem(store):
    store.root.mkdir(0o555)
    script = """
import os, pathlib, sys
from sphinxcontrib_relayviz.cache.store import Store
if os.getuid() == 0:  # Nothing is read-only for root.
    os.setuid(65534)
store = Store(pathlib.Path(sys.argv[1]))
store.put("graphs", "a", "text")
store.put("graphs", "b", "text")
print(*store.problems)
"""
    output = subprocess.check_output([sys.executable, "-c", script, store.root], text=True)
    assert output.count("it is read-only") == 1


def test_a_full_disk_keeps_the_old_entry_and_leaves_no_litter(store, monkeypatch):
    def write_half(path, data):
        with path.open("wb") as file:
            file.write(data[: len(data) // 2])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    store.put("graphs", KEY, "old")
    monkeypatch.setattr(Path, "write_bytes", write_half)
    store.put("graphs", KEY, "new")
    assert "the disk is full" in store.problems[0]
    assert store.get("graphs", KEY) == "old"
    assert os.listdir(store.root / "graphs") == [f"{KEY}.txt"]


def test_prune_removes_only_our_unused_entries(store):
    for key in (KEY, OTHER):
        store.put("graphs", key, "text")
    folder = store.root / "graphs"
    abandoned, in_use = (f".relayviz-{digit * 16}.tmp" for digit in "01")
    others = {
        "notes.txt": "relayviz-cache 1\n",
        f"{key_of('c')}.txt": "someone else's",
        f"{key_of('d')}.txt": "relayviz-cache 2\n",
        in_use: "",
    }
    for file, text in {**others, abandoned: ""}.items():
        (folder / file).write_text(text)
    os.utime(folder / abandoned, (0, 0))
    unused = [folder / abandoned, store.path("graphs", OTHER)]
    assert store.prune({("graphs", KEY)}, dry_run=True) == unused
    assert store.prune({("graphs", KEY)}) == unused
    assert set(os.listdir(folder)) == {*others, f"{KEY}.txt"}
