"""What native code opens under names that the block never gave. Linux tells us of it."""

import socket

import pytest

from tests.runner.project import install, name, python_of

LIBRARY = """
import ctypes, os, struct, threading
libc = ctypes.CDLL(None)
def _read(path, folder=-100):
    descriptor = libc.openat(folder, os.fsencode(path), os.O_RDONLY)
    return os.read(descriptor, 9).decode() if descriptor >= 0 else "1"
def fixed(): return _read("data/n.bin")
def beside(path): return _read(path.replace(".xml", ".bin"))
def within(): return _read("n.bin", libc.open(b"data", os.O_PATH))
def optional(): return _read("late.bin")
def outside(): return _read(os.path.abspath("../elsewhere/n.bin"))
def threaded():
    found = []
    thread = threading.Thread(target=lambda: found.append(fixed()))
    thread.start(), thread.join()
    return found[0]
def count():
    libc.opendir.restype = libc.readdir.restype = ctypes.c_void_p
    folder = ctypes.c_void_p(libc.opendir(b"shards"))
    return len([*iter(lambda: libc.readdir(folder), None)]) - 2
def scratch():
    os.write(libc.open(b"own.tmp", os.O_RDWR | os.O_CREAT, 0o600), os.urandom(4).hex().encode())
    return len(_read("own.tmp"))
def machine(): return bool(_read("/proc/uptime") and ctypes.CDLL("libm.so.6"))
def faulty(): return libc.open(None, 0), libc.open(b"x" * 9000, 0), libc.openat(999, b"n", 0)
def connect(port):
    address = struct.pack("H", 2) + struct.pack("!H4B8x", port, 127, 0, 0, 1)
    return libc.connect(libc.socket(2, 1, 0), address, len(address))
"""
CALLS = [
    "fixed()",
    "beside('data/n.xml')",
    "within()",
    "optional()",
    "outside()",
    "threaded()",
    "count()",
]


@pytest.fixture
def build(project, site):
    install(site, "native", "1.0", LIBRARY)

    def build(calls):
        codes = (f"import native\ncard(native.{call})" for call in calls)
        return project.build_all([project.job(code, python=python_of(site)) for code in codes])

    return build


def test_each_is_seen_and_nothing_else(project, build, either_way):
    for file in ("data/n.bin", "../elsewhere/n.bin", "shards/1"):
        project.write(file, "1")
    assert [*map(name, build(CALLS))] == ["1"] * len(CALLS)
    for file in ("data/other.bin", "index.rst"):
        project.write(file, "")
    build(CALLS)
    assert not project.started
    for file in ("data/n.bin", "../elsewhere/n.bin", "shards/2", "late.bin"):
        project.write(file, "2")
    assert [*map(name, build(CALLS))] == ["2"] * len(CALLS)
    assert b"elsewhere" not in b"".join(project.entries().values())


def test_its_own_files_and_the_machines_are_no_input(project, build):
    calls = ["scratch()", "machine()", "faulty()"]
    assert [*map(name, build(calls))] == ["8", "True", "(-1, -1, -1)"]
    (project.root / "own.tmp").unlink()
    build(calls)
    assert not project.started


def test_a_connection_that_it_makes(build):
    with socket.create_server(("127.0.0.1", 0)) as server:
        (outcome,) = build([f"connect({server.getsockname()[1]})"])
    assert (name(outcome), outcome.unseen) == ("0", "it uses the network")
