import pytest

from tests.environments import EVERY_TVM
from tests.readers import cases


@pytest.mark.parametrize("environment", EVERY_TVM)
def test_relax(environment):
    cases.check(environment, "relax.relax_cases")
