import venv

import pytest

from sphinxcontrib_relayviz.runner import pool
from tests.runner.project import Project, outcome_of


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "docs")


@pytest.fixture
def site(tmp_path):
    """The site-packages of a new environment."""
    venv.create(tmp_path / "env", symlinks=True)
    return next(tmp_path.glob("env/lib/*/site-packages"))


@pytest.fixture(params=["fork", "no-fork"])
def either_way(request, monkeypatch):
    monkeypatch.setenv("RELAYVIZ_NO_FORK", "1" if request.param == "no-fork" else "0")


@pytest.fixture(scope="package")
def shared(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("shared") / "mes modèles")


@pytest.fixture(scope="package")
def run(shared):
    """Runs snippets on one Runner, so that each TVM is imported once."""
    with shared.runner(mode="always") as runner:
        yield lambda *snippets, **fields: outcome_of(runner, shared.job(*snippets, **fields))


@pytest.fixture(autouse=True)
def record_started_jobs(monkeypatch):
    request = pool._request

    def recorded(number, job):
        Project.started.append(job)
        return request(number, job)

    monkeypatch.setattr(pool, "_request", recorded)
