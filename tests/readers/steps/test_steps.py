from tests.readers import cases

test_steps = cases.tests("readers.steps.step_cases")
test_codegen = cases.tests("readers.steps.codegen_cases", ["relay", "relax"])
test_traces = cases.tests("readers.steps.trace_cases")
