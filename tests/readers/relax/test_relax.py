from tests.readers import cases

test_relax = cases.tests("readers.relax.relax_cases")
test_text = cases.tests("readers.relax.text_cases")
# TVM 0.19 drops the span of a dataflow variable as it makes it.
test_scopes = cases.tests("readers.relax.scope_cases", ["tvm-0.25", "tvm-0.26", "relax"])
