"""Finds each operator's API documentation, in the project or through intersphinx."""

import re
from collections.abc import Iterable

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx


def python_names(op: str) -> list[str]:
    """The names that TVM's documentation may list an operator under."""
    if op.startswith("relax."):
        name = re.sub(r"^dist\.", "distributed.", op.removeprefix("relax."))
        return [f"tvm.relax.op.{name}", f"tvm.relax.{name}"]
    # A dynamic operator has no function of its own: the static operator's function makes it.
    op = op.removeprefix("dyn.")
    names = [f"tvm.relay.{op}", f"tvm.relay.op.{op}"]
    dialect, _, name = op.rpartition(".")
    return [*names, f"tvm.relay.{dialect}.op.{name}"] if dialect else names


def operator_links(app: Sphinx, docname: str, operators: Iterable[str]) -> dict[str, str]:
    """The URL of each operator's documentation, relative to the page, where it has any."""
    env = app.env
    own = env.domaindata["py"]["objects"]
    inventory = getattr(env, "intersphinx_inventory", {})
    elsewhere = inventory.get("py:function", {})
    links = {}
    for op in operators:
        names = python_names(op)
        known = [name for name in names if name in own] or [n for n in names if n in elsewhere]
        if known and (url := _resolve(app, docname, known[0])):
            links[op] = url
    return links


def _resolve(app: Sphinx, docname: str, name: str) -> str:
    one_page = app.builder.name == "singlehtml"
    docname = app.config.root_doc if one_page else docname
    text = nodes.literal(name, name)
    node = pending_xref("", text, refdomain="py", reftype="func", reftarget=name, refdoc=docname)
    domain = app.env.get_domain("py")
    found = domain.resolve_xref(app.env, docname, app.builder, "func", name, node, text)
    if found is None:
        found = app.emit_firstresult("missing-reference", app.env, node, text)
        return str(found.get("refuri", "")) if found is not None else ""
    url = str(found.get("refuri") or f"#{found['refid']}")
    return f"#{url.rpartition('#')[2]}" if one_page else url
