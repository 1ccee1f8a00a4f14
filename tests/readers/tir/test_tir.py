from tests.readers import cases

#: For the cases that are slow, and meet nothing that is new in the releases between.
OLDEST_AND_NEWEST = ["relay", "relax"]

test_tir = cases.tests("readers.tir.tir_cases")
test_effects = cases.tests("readers.tir.effect_cases")
test_intrinsics = cases.tests("readers.tir.intrinsic_cases")
test_operators = cases.tests("readers.tir.operator_cases")
test_costs = cases.tests("readers.tir.cost_cases", OLDEST_AND_NEWEST)
test_claims = cases.tests("readers.tir.claim_cases", OLDEST_AND_NEWEST)
test_runs = cases.tests("readers.tir.run_cases", OLDEST_AND_NEWEST)
test_tirx = cases.tests("readers.tir.tirx_cases", ["tvm-0.25", "tvm-0.26", "relax"])
test_tensorize = cases.tests("readers.tir.tensorize_cases", ["relay"])
