import multiprocessing
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from sphinxcontrib_relayviz.runner.jobs import Snippet
from tests.environments import ROOT
from tests.runner.project import eventually, is_alive, name, outcome_of

#: Only Linux can find a process that has left its group.
LEAVE_CHILDREN = """
import os, subprocess, sys
children = [
    subprocess.Popen(["sleep", "600"], start_new_session=detached).pid
    for detached in {False, sys.platform == "linux"}
]
with open("pids.part", "w") as file:
    print(os.getppid(), os.getpid(), *children, os.path.dirname(__file__), file=file)
os.rename("pids.part", "pids")
"""
FOREVER = f"{LEAVE_CHILDREN}sum(range(10**15))"
BUILD = """
import os, sys, time
from tests.runner.project import Project
project = Project(sys.argv[1])
runner = project.runner()
futures = [runner.submit(project.job(code)) for code in sys.argv[3:]]
if sys.argv[2] == "fork" and (child := os.fork()) == 0:
    sys.stdin.read()
    os._exit(0)
print("submitted", flush=True)
for future in futures:
    future.result()
    print("done", flush=True)
"""


def start_build(project, *codes, fork=False):
    build = subprocess.Popen(
        [sys.executable, "-c", BUILD, project.root, "fork" if fork else "", *codes],
        cwd=ROOT,
        bufsize=0,  # communicate() misses the lines that a buffered readline() has read ahead.
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert build.stdout.readline() == b"submitted\n"
    return build


def started(project):
    """The server, the worker and the snippet's children; and the folder of temporary files."""
    eventually((project.root / "pids").exists)
    numbers, _, scratch = (project.root / "pids").read_text().strip().partition(" /")
    return list(map(int, numbers.split())), Path("/", scratch)


def test_children_that_a_snippet_leaves_are_ended(project, either_way):
    with project.runner() as runner:
        assert name(outcome_of(runner, project.job(f"{LEAVE_CHILDREN}card(1)"))) == "1"
        (_, *pids), _ = started(project)
        eventually(lambda: not any(map(is_alive, pids)))


def test_closing_ends_everything_and_answers_every_future(project, either_way):
    with project.runner(jobs=1) as runner:
        futures = [runner.submit(project.job(code)) for code in (FOREVER, "card(1)")]
        pids, scratch = started(project)
        assert all(map(is_alive, pids))
    eventually(lambda: not any(map(is_alive, pids)))
    assert not scratch.exists()
    assert all("was stopped" in future.result(0)[0].text() for future in futures)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_the_build_even_if_a_fork_of_it_does(project, either_way, how):
    with start_build(project, FOREVER, fork=True) as build:
        pids, scratch = started(project)
        build.send_signal(how)
        eventually(lambda: not any(map(is_alive, pids)))
        assert not scratch.exists()


def test_a_killed_server_is_replaced(project):
    with project.runner(jobs=1) as runner:
        lost, later = (runner.submit(project.job(code)) for code in (FOREVER, "card(1)"))
        (server, worker, *_), scratch = started(project)
        os.kill(server, signal.SIGKILL)
        assert "killed by SIGKILL" in lost.result(60)[0].text()
        assert name(later.result(60)[0]) == "1"
    eventually(lambda: not is_alive(worker))
    assert not scratch.exists()
    for child in started(project)[0][2:]:  # One is in a session of its own, where none can find it.
        if is_alive(child):
            assert os.getsid(child) == child
            os.kill(child, signal.SIGKILL)


@pytest.mark.parametrize(
    "code",
    [
        "import os\nos.fork()",
        "import threading, time\nthreading.Thread(target=time.sleep, args=[600]).start()",
        "import atexit, time\natexit.register(time.sleep, 600)",
    ],
)
def test_what_a_snippet_leaves_running_does_not_hold_it_up(run, code):
    first, second = run(f"{code}\ncard(1)", "card(2)")
    assert (name(first), name(second)) == ("1", "2")


def test_a_snippet_can_use_a_process_pool(run):
    code = (
        "import multiprocessing\nwith multiprocessing.Pool(1) as pool:\n    n = pool.map(abs, [-4])"
    )
    assert name(run(Snippet(code, var="card(n)"))) == "[4]"


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_forking_while_jobs_run(project):
    with project.runner() as runner:
        futures = []
        for number in range(12):
            futures.append(runner.submit(project.job(f"card({number})")))
            child = multiprocessing.get_context("fork").Process(target=runner.close)
            child.start()
            child.join(60)
            assert child.exitcode == 0
        assert [name(each.result(60)[0]) for each in futures] == list(map(str, range(12)))


def assert_builds_right(project, codes):
    with project.runner() as runner:
        futures = [runner.submit(project.job(code)) for code in codes]
        assert [f"card({name(each.result(60)[0])})" for each in futures] == codes


@pytest.mark.parametrize("finished", [0, 1, 7])
def test_a_killed_build_can_be_run_again(project, finished):
    codes = [f"card({number})" for number in range(10, 30)]
    with start_build(project, *codes) as build:
        for _ in range(finished):
            build.stdout.readline()
        build.kill()
    assert_builds_right(project, codes)
    assert len(project.started) <= len(codes) - finished


def test_two_builds_share_a_cache(project):
    codes = [f"card({number})" for number in range(20)]
    for build in [start_build(project, *codes) for _ in range(2)]:
        assert build.communicate(timeout=120)[0] == b"done\n" * len(codes)
        assert build.returncode == 0
    assert_builds_right(project, codes)
    assert not project.started
