from tests.readers import cases

test_tir = cases.tests("readers.tir.tir_cases")
