from tests.readers import cases

test_running = cases.tests("operators.running_cases", ("relay", "relax"))
