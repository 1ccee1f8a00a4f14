"""The package as users get it: installed outside the checkout, and used as the manual says."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.environments import RELAX, ROOT
from tests.links.projects import git
from tests.sites import Site, directive, program


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def repository(tmp_path):
    """What is in the working tree now, committed in a repository of its own."""
    copy = tmp_path / "repository"
    package = "sphinxcontrib_relayviz"
    shutil.copytree(ROOT / package, copy / package, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "setup.cfg", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    git = program("git", "git"), "-C", copy, "-c", "user.name=Test", "-c", "user.email=test@invalid"
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Start"]):
        run(*git, *arguments)
    return copy


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_an_installed_copy_draws(repository, tmp_path, kind):
    source = f"git+{repository.as_uri()}"
    if kind == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", repository)
        [source] = tmp_path.glob("dist/*.whl")
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    python = str(tmp_path / "venv/bin/python")
    run(python, "-m", "pip", "install", source)
    shutil.rmtree(repository)

    site = Site(tmp_path / "site", f"relayviz_environments = {{'default': {sys.executable!r}}}")
    site.page("index", directive("from tvm import relay\nrelay.exp(relay.var('x', shape=(2,)))"))
    built = site.clean_build(python=python)
    assert built.ops() == [["exp"]]
    assert "rv-viewer" in built.read("_static/relayviz.js")
    site.write("text.relay", "def @main(%x: float32) { log(%x) }")
    command = tmp_path / "venv/bin/relayviz", "render", "text.relay", "--python", sys.executable
    assert "log(%0)" in run(*command, cwd=site.source)


def test_the_readmes_example_builds_with_the_workflows_commands(tmp_path):
    site = Site(tmp_path, "relayviz_cache_dir = 'relayviz-cache'\nhtml_baseurl = 'https://a.test/'")
    example = re.search(r"```rst\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1]
    steps = yaml.safe_load((ROOT / "docs/recipes/github.yml").read_text())["jobs"]["build"]["steps"]
    commands = [step for step in steps if "run" in step and not step["run"].startswith("pip")]
    summary = tmp_path / "summary.md"
    variables = {"GITHUB_STEP_SUMMARY": str(summary), "GITHUB_OUTPUT": str(tmp_path / "output")}
    variables["PATH"] = f"{Path(RELAX).parent}{os.pathsep}{os.environ['PATH']}"
    [review] = [step["run"] for step in commands if "relayviz diff" in step["run"]]
    run("bash", "-ec", review, cwd=tmp_path, env=os.environ | variables)
    assert "not compared: there is no saved build of the base" in summary.read_text()
    git(tmp_path, "init")
    for other, text in (("pull_request", example), ("push", example.replace("nn.relu", "tanh"))):
        site.page("index", text)
        git(tmp_path, "commit", "--allow-empty", "--message", "Change the model")
        for step in commands:
            if f"'{other}'" not in step.get("if", ""):
                run("bash", "-ec", step["run"], cwd=tmp_path, env=os.environ | variables)
    assert 'data-op="relax.matmul"' in (tmp_path / "build/html/index.html").read_text()
    assert "| index | diagram 1 | changed |" in summary.read_text()
    assert "rv-added" in (tmp_path / "build/report/index.html").read_text()
