import pytest

from tests.environments import EVERY_TVM
from tests.readers import cases


@pytest.mark.parametrize("environment", EVERY_TVM)
def test_functions_and_schedules(environment):
    cases.check(environment, "tir.tir_cases")
