"""After any edits and builds, a build gives what a clean one does."""

import os
import random
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.sites import PLAIN, Site, directive

#: For each page, its diagram.
PAGES = {
    "module": directive("import helper\nchain(helper.NAME)"),
    "outside": directive("chain(open('../data.txt').read())"),
    "through": directive("chain(open('linked/../up.txt').read())"),
    "matches": directive("import glob\nchain(len(glob.glob('g/*/m.dat')))"),
    "size": directive("import os\nchain(os.path.getsize('blob.dat'))"),
    "native": directive(
        "import ctypes, os\nchain(os.read(ctypes.CDLL(None).open(b'native.dat', 0), 9).decode())"
    ),
    "database": directive(
        "import sqlite3\nchain(*sqlite3.connect('n.db').execute('pragma user_version').fetchone())"
    ),
    "variable": directive("import os\nchain(os.environ['RELAYVIZ_TEST_WIDTH'])"),
    "child": directive("import subprocess\nchain(subprocess.getoutput('cat child.txt'))"),
    "printed": directive("print(open('printed.txt').read())", no_graph="", output=""),
    "link": directive(argument="model.py", include_source=""),
}


def retarget(site, number):
    link = site.source / "model.py"
    link.unlink(missing_ok=True)
    link.symlink_to(f"../models/{number % 2}.py")


def add_match(site, number):
    site.write(f"g/{number}/m.dat", "")


def set_version(site, number):
    with closing(sqlite3.connect(site.source / "n.db")) as database:
        database.execute(f"pragma user_version = {number}")


EDITS = (
    lambda site, number: site.write("helper.py", f"NAME = 'h{number}'"),
    lambda site, number: site.write("../data.txt", f"d{number}"),
    lambda site, number: site.write("../real/up.txt", f"u{number}"),
    lambda site, number: site.write("blob.dat", "x" * number),
    lambda site, number: site.page("prose", directive(f"chain('p{number}')")),
    lambda site, number: site.write("native.dat", f"n{number}"),
    lambda site, number: site.write("child.txt", f"c{number}"),
    lambda site, number: site.write("printed.txt", f"o{number}"),
    lambda site, number: os.environ.update(RELAYVIZ_TEST_WIDTH=f"w{number}"),
    set_version,
    add_match,
    retarget,
)


def build_one_file(site, page, *arguments):
    command = [*site.command("html", *arguments), site.source / f"{page}.rst"]
    subprocess.run(command, capture_output=True, check=True)


BUILDS = (
    lambda site, page: build_one_file(site, page),
    lambda site, page: build_one_file(site, page, "-D", "relayviz_execute=always"),
    lambda site, page: site.build("text"),
    lambda site, page: site.build("html", "-D", "relayviz_execute=cached"),
)


def contents(built):
    return {
        page: (built.ops(f"{page}.html"), built.soup(f"{page}.html").select("pre"))
        for page in (*PAGES, "prose")
    }


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("RELAYVIZ_TEST_WIDTH", "")  # So that it is unset afterwards.
    site = Site(tmp_path, PLAIN)
    for number in range(20):
        site.write(f"g/{number}/other.dat", "")
    for number in range(2):
        site.write(f"../models/{number}.py", f"chain('m{number}')")
    site.write("../real/sub/empty", "")
    (site.source / "linked").symlink_to("../real/sub")
    for edit in EDITS:
        edit(site, 0)
    for name, diagram in PAGES.items():
        site.page(name, diagram)
    site.page("index")
    site.clean_build()
    return site


@pytest.mark.parametrize("seed", range(4))
def test_random_edits_and_builds_end_as_a_clean_build_does(project, seed):
    chance = random.Random(seed)
    edits = chance.sample(EDITS, len(EDITS))
    builds = [BUILDS[seed], chance.choice(BUILDS)]
    for turn, build in enumerate(builds):
        for edit in edits[turn::2]:
            edit(project, chance.randrange(1, 20, 2))
        build(project, chance.choice([*PAGES, "index"]))
    incremental = contents(project.clean_build())
    shutil.rmtree(project.folder / "out")
    assert incremental == contents(project.clean_build())
    assert incremental["link"][0] == [["m1"]]
