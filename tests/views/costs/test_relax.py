from tests.readers import cases

test_costs = cases.tests("views.costs.relax_cases")
