from tests.readers import cases

test_relax = cases.tests("readers.relax.relax_cases")
