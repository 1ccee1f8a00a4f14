from tests.readers import cases

test_steps = cases.tests("readers.steps.step_cases")
