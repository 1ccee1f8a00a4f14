import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def local_cache(tmp_path_factory):
    """Builds keep some records in the user's cache folder, and tests must leave none there."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RELAYVIZ_LOCAL_CACHE", str(tmp_path_factory.mktemp("local-cache")))
        yield


def pytest_addoption(parser):
    parser.addoption("--forbid-skips", action="store_true", help="fail a test that would skip")


def _forbid_skip(report, config):
    if report.skipped and config.getoption("--forbid-skips"):
        report.outcome, report.longrepr = "failed", f"skips are forbidden: {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _forbid_skip((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _forbid_skip((yield), collector.config)
