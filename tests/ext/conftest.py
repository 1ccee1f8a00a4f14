import pytest

from tests.sites import PLAIN, Site


@pytest.fixture
def site(tmp_path):
    """Its blocks run on the tests' own TVM."""
    return Site(tmp_path / "mes modèles")


@pytest.fixture
def plain(tmp_path):
    """Its blocks run where there is no TVM, which is quicker, and call `chain`."""
    return Site(tmp_path / "mes modèles", PLAIN)
