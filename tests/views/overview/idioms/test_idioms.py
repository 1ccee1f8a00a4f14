from tests.readers import cases

test_run = cases.tests("views.overview.idioms.idiom_cases", ("relay", "relax"))
