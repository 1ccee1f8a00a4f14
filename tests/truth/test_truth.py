"""Checks of the pictures against TVM itself. Their oracles share no code with the views."""

from tests.readers import cases

test_rebuild = cases.tests("truth.rebuild_cases", ["relay", "relax"])
test_perturb = cases.tests("truth.perturb_cases", ["relay", "relax"])
test_lowered = cases.tests("truth.lowered_cases")
