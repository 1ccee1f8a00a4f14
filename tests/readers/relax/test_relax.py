from tests.readers import cases

test_relax = cases.tests("readers.relax.relax_cases")
test_text = cases.tests("readers.relax.text_cases")
test_scopes = cases.tests("readers.relax.scope_cases")
