"""Fails when docutils changes a private part that we use."""

from docutils.core import publish_doctree
from docutils.parsers.rst import roles, states
from sphinx.util.docutils import docutils_namespace, register_role

from sphinxcontrib_relayviz.private.docutils import registered_roles, states_on_demand

EVERY_STATE = """
:author: A field
:date: Another

Title
=====

- A bullet

  1. A number
  2. Another

     term
        A definition
     other
        More

-a  An option
-b  Another

| A line
|   Another

.. |name| replace:: *a substitution*
.. note:: A directive with |name|.
   :class: wide

   Quoted::

   > a
   > b

.. no-such:: directive

=== ===
a   - b
=== ===

Part
----

   A quotation
  badly indented
"""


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


def test_states_on_demand_give_the_same_doctree_from_far_fewer_states(monkeypatch):
    made, make = [], states.RSTState.__init__
    monkeypatch.setattr(states.RSTState, "__init__", lambda *args: made.append(make(*args)))

    def parse():
        made.clear()
        doctree = publish_doctree(EVERY_STATE, settings_overrides={"warning_stream": False})
        return doctree.pformat(), [node.line for node in doctree.findall()], len(made)

    with states_on_demand():
        *frugal, few = parse()
    *usual, many = parse()
    assert frugal == usual
    assert few < many / 3
