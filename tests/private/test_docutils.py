"""Fails when docutils changes a private part that we use."""

from docutils.parsers.rst import roles
from sphinx.util.docutils import docutils_namespace, register_role

from sphinxcontrib_relayviz.private.docutils import registered_roles


def test_docutils_still_keeps_its_roles_where_we_look():
    with docutils_namespace():
        register_role("added", roles.code_role)
        assert {
            "added",
            "emphasis",
            "restructuredtext-unimplemented-role",
            "sub",
        } <= registered_roles()
    assert "added" not in registered_roles()
