"""A build's surroundings go wrong. tests/runner has the faults of the workers themselves."""

import json
import os
import signal
import subprocess
import time
from itertools import cycle
from pathlib import Path

import pytest

from sphinxcontrib_relayviz.cache.store import Store
from tests.render.test_tampering import MARKUP
from tests.sites import PLAIN, directive

CONF = f"{PLAIN}relayviz_cache_dir = 'cache'\n"


@pytest.fixture
def pages(plain):
    plain.configure(CONF)
    for number in range(6):
        plain.page(f"page{number}", directive(f"chain('op{number}', 'last')"))
    plain.page("index")
    return plain


def assert_right(built):
    assert [built.ops(f"page{n}.html") for n in range(6)] == [
        [[f"op{n}", "last"]] for n in range(6)
    ]


def working_in(folder):
    """The live processes whose folder, or whose environment's mark, is this one."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if os.fsencode(f"TEST_MARK={folder}\0") in (process / "environ").read_bytes():
                found.append(process.name)
        except OSError:
            continue
    return found


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize(
    "event", ["doctree-read", "env-updated", "doctree-resolved", "html-page-context"]
)
def test_a_killed_build_is_right_when_run_again(pages, event):
    pages.configure(f"""{CONF}
import os
def setup(app):
    def die(*arguments):
        if os.environ.get("DIE"):
            os.kill(os.getpid(), 9)
    app.connect({event!r}, die, priority=900)
""")
    pages.write("name", "stale")
    pages.page("page0", directive("chain(open('name').read(), 'last')"))
    pages.clean_build()
    pages.write("name", "op0")
    pages.page("page1", "Edited.\n\n", directive("chain('op1', 'last')"))
    assert pages.build(env={"DIE": "1"}).status == -signal.SIGKILL
    assert_right(pages.clean_build())


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_a_stopped_build(pages, how):
    pages.page("slow", directive("open('../started', 'w').close()\nwhile True: pass"))
    env = os.environ | {"TEST_MARK": str(pages.folder)}
    with subprocess.Popen(pages.command(), env=env, stdout=subprocess.DEVNULL) as build:
        wait_until(lambda: list(pages.source.glob("cache/layouts/*")))
        wait_until((pages.folder / "started").exists)
        assert len(working_in(pages.folder)) > 2
        build.send_signal(how)
    wait_until(lambda: not working_in(pages.folder))


@pytest.mark.parametrize("kind", ["graphs", "layouts", "drawings"])
def test_damaged_entries_are_made_again(pages, kind):
    pages.clean_build()
    whole = {path: path.read_bytes() for path in pages.source.glob(f"cache/{kind}/*")}
    damages = (lambda d: d[: len(d) // 2], lambda d: d.replace(b"1", b"7"), lambda d: b"\x80\0")
    for number, (path, data) in enumerate(whole.items()):
        path.write_bytes(damages[number % 3](data))
    if kind == "layouts":
        for path in pages.source.glob("cache/drawings/*"):
            path.unlink()
    assert_right(pages.clean_build(out="again"))
    assert {path: path.read_bytes() for path in whole} == whole


def test_an_entry_of_a_newer_format_says_so_where_it_cannot_be_made_again(pages):
    pages.clean_build()
    for path in pages.source.glob("cache/*/*"):
        path.write_bytes(path.read_bytes().replace(b"relayviz-cache 1", b"relayviz-cache 2"))
    warnings = pages.build("html", "-D", "relayviz_execute=cached").warnings
    assert len(warnings) == 6
    assert all("newer format 2" in message for _, message in warnings)
    assert_right(pages.clean_build())


def test_a_tampered_entry_with_a_right_checksum_puts_no_script_in_a_page(pages):
    """tests/render/test_tampering.py tries each part of a drawing."""
    pages.clean_build()
    store = Store(pages.source / "cache")
    for path, markup in zip(sorted(store.root.glob("drawings/*")), cycle(MARKUP)):
        bodies, *rest = json.loads(store.read("drawings", path.stem))
        bodies = [body.replace("</svg>", f"{markup}</svg>") for body in bodies]
        store.put("drawings", path.stem, json.dumps([bodies, *rest]))
    built = pages.clean_build(out="again")
    assert_right(built)
    for number in range(6):
        figure = built.soup(f"page{number}.html").figure
        assert not figure.select("script, [onload], [href], iframe")


def test_two_builds_share_a_cache(pages):
    builds = [subprocess.Popen(pages.command("html", "-W", "-q", out=out)) for out in "ab"]
    assert [build.wait() for build in builds] == [0, 0]
    first, second = ((pages.folder / out / "html/page3.html").read_bytes() for out in "ab")
    assert first == second
    assert_right(pages.clean_build("html", "-D", "relayviz_execute=cached"))


def test_a_cache_that_cannot_be_written_is_one_note_and_a_right_build(pages):
    # A file in the folder's place stops root too, whom no mode bits stop.
    pages.write("cache", "")
    built = pages.clean_build("html", "-W")
    assert built.output.count("cannot write to the cache") == 1
    assert_right(built)
