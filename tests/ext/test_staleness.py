"""After any edits and builds, a build gives what a clean one does."""

import random
import shutil
import subprocess

import pytest

from tests.sites import PLAIN, Site, directive

#: For each page, its diagram.
PAGES = {
    "module": directive("import helper\nchain(helper.NAME)"),
    "outside": directive("chain(open('../data.txt').read())"),
    "through": directive("chain(open('linked/../up.txt').read())"),
    "matches": directive("import glob\nchain(len(glob.glob('g/*/m.dat')))"),
    "size": directive("import os\nchain(os.path.getsize('blob.dat'))"),
    "link": directive(argument="model.py", include_source=""),
}


def retarget(site, number):
    link = site.source / "model.py"
    link.unlink(missing_ok=True)
    link.symlink_to(f"../models/{number % 2}.py")


def add_match(site, number):
    site.write(f"g/{number}/m.dat", "")


EDITS = (
    lambda site, number: site.write("helper.py", f"NAME = 'h{number}'"),
    lambda site, number: site.write("../data.txt", f"d{number}"),
    lambda site, number: site.write("../real/up.txt", f"u{number}"),
    lambda site, number: site.write("blob.dat", "x" * number),
    lambda site, number: site.page("prose", directive(f"chain('p{number}')")),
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
def project(tmp_path):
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
