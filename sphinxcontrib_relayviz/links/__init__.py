"""Turn links to a project's own published site into cross-references.

`sandbox` has Sphinx read a copy of the project, and `project` holds that reading. `rst` and
`markdown` find where links are written, `targets` says what each should become, `plan` makes
edits of that, and `verify` keeps those after which every page reads the same.
"""
