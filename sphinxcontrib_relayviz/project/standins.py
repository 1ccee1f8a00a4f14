"""Stand-ins for the directives that would run code, and for our extension if it is not enabled."""

from collections import defaultdict

from docutils import nodes
from docutils.parsers.rst import directives
from sphinx.application import Sphinx
from sphinx.util.docutils import (
    ReferenceRole,
    SphinxDirective,
    is_directive_registered,
    is_role_registered,
)

# Other extensions' directives that run code as they are read, with no setting to stop them.
_RUN_WHEN_READ = ("command-output", "ipython", "jupyter-execute", "plot", "program-output")


def add_stand_ins(app: Sphinx) -> None:
    for name in filter(is_directive_registered, _RUN_WHEN_READ):
        app.add_directive(name, _FigureStandIn, override=True)
    if not is_directive_registered("relay-graph"):
        app.add_directive("relay-graph", _FigureStandIn)
    if not is_role_registered("relay-node"):
        app.add_role("relay-node", _RoleStandIn())
    if "relayviz_base_urls" not in app.config:
        app.add_config_value("relayviz_base_urls", [], "")


class _FigureStandIn(SphinxDirective):
    """A directive that takes any option and runs nothing. It keeps the caption and the name."""

    has_content = True
    optional_arguments = 1
    final_argument_whitespace = True
    option_spec = defaultdict(lambda: directives.unchanged, name=directives.unchanged)  # noqa: RUF012

    def run(self) -> list[nodes.Node]:
        figure = nodes.figure()
        caption = self.options.get("caption", "")
        if self.name == "plot" and self.arguments:  # a script's plot has its caption as content
            caption = caption or "\n".join(self.content)
        if caption:
            figure += nodes.caption(caption, "", *self.parse_inline(caption, lineno=self.lineno)[0])
        self.set_source_info(figure)
        self.add_name(figure)
        return [figure]


class _RoleStandIn(ReferenceRole):
    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        return [nodes.inline(self.rawtext, self.title)], []
