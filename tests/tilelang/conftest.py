import os

import pytest


@pytest.fixture(autouse=True, scope="session")
def tilelang_cache(tmp_path_factory):
    """Keeps what TileLang compiles out of the user's home."""
    os.environ["TILELANG_CACHE_DIR"] = str(tmp_path_factory.mktemp("tilelang"))
