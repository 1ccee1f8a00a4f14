from tests.readers import cases

test_private_part_of_tvm = cases.tests("private.tvm_cases")
