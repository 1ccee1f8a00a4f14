"""Each form of link in MyST. A case is a page's body before and after `links fix`."""

import pytest

from tests.links.projects import Fixed, project, text

CONVERTED = {
    "inline": ("See [the guide](@/guide.html).", "See {ref}`the guide <guide>`."),
    "wrapped": ("[a](<@/guide.html>) [b]( @/guide.html )", "{ref}`a <guide>` {ref}`b <guide>`"),
    "autolink": ("At <@/guide.html>.", "At {ref}`guide`."),
    "url-as-text": ("[@/guide.html#setup](@/guide.html#setup)", "{ref}`setup`"),
    "slug-like-a-label": (
        "## Setup\n\n[*a*](@/guide.html#setup)",
        "## Setup\n\n[*a*](#guide-setting-up)",
    ),
    "slug-like-a-new-label": (
        "## Slug like a new label part\n\n[*a*](@/slug-like-a-new-label.html#part)\n\n## Part",
        "## Slug like a new label part\n\n[*a*](#slug-like-a-new-label-part-section)\n\n"
        "(slug-like-a-new-label-part-section)=\n## Part",
    ),
    "slug-like-a-page": ("## Api page\n\n[*a*](@/api.html)", "## Api page\n\n[*a*](/api.rst)"),
    "relative": ("[a](guide.html#setting-up)", "{ref}`a <setup>`"),
    "references": (
        "[a][Doc], [doc][] and [doc].\n\n[doc]: @/guide.html\n[x]: https://example.com\n\n[x]",
        "{ref}`a <guide>`, {ref}`doc <guide>` and {ref}`doc <guide>`.\n\n"
        "[x]: https://example.com\n\n[x]",
    ),
    "definition-on-two-lines": ("[doc]\n\n[doc]:\n  @/guide.html", "{ref}`doc <guide>`"),
    "split": ("> A [long\n> title](@/guide.html).", "> A {ref}`long\n> title <guide>`."),
    "split-before-url": ("A [title](\n@/guide.html) here.", "A {ref}`title\n<guide>` here."),
    "code-in-text": ("[the `kit` *way*](@/guide.html)", "[the `kit` *way*](/guide.rst)"),
    "code-to-section": ("[`kit`](@/guide.html#setting-up)", "[`kit`](#setup)"),
    "code-as-text": ("[`Pass`](@/api.html#kit.Pass)", "{py:class}`~kit.Pass`"),
    "object": ("[build](@/api.html#kit.build)", "{py:func}`build <kit.build>`"),
    "prose-to-object": ("[building](@/api.html#kit.build)", "[building](#kit.build)"),
    "markup-to-object": ("[**build**](@/api.html#kit.build)", "[**build**](#kit.build)"),
    "tooltip": ('[a](@/guide.html "Read it")', '[a](/guide.rst "Read it")'),
    "badge": (
        "[![b](https://example.com/b.png)](@/guide.html)",
        "[![b](https://example.com/b.png)](/guide.rst)",
    ),
    "emphasised": ("**[a](@/guide.html)**", "**{ref}`a <guide>`**"),
    "after-code": ("`x`[a](@/guide.html)`y`", "`x`{ref}`a <guide>``y`"),
    "heading": (
        "## Use [it](@/guide.html)\n\n[](#use-it)",
        "## Use [it](/guide.rst)\n\n[](#use-it)",
    ),
    "setext": ("[It](guide.html)\n----------------", "[It](/guide.rst)\n----------------"),
    "table": (
        "| A     | B |\n|:------|--:|\n| [doc] | x |\n\n[doc]: @/guide.html",
        "| A                  | B |\n|:-------------------|--:|\n| {ref}`doc <guide>` | x |",
    ),
    "ragged-table": ("A | B\n-|-\n[a](@/guide.html) | x", "A | B\n-|-\n{ref}`a <guide>` | x"),
    "lists": (
        "1. [a](@/guide.html)\n   - [b](@/guide.html)[^n]\n\n[^n]: [c](@/guide.html)",
        "1. {ref}`a <guide>`\n   - {ref}`b <guide>`[^n]\n\n[^n]: {ref}`c <guide>`",
    ),
    "definition-list": (
        "[a](@/guide.html)\n: [b](@/guide.html)\n\n    [c](@/guide.html)",
        "{ref}`a <guide>`\n: {ref}`b <guide>`\n\n    {ref}`c <guide>`",
    ),
    "directives": (
        "```{note}\n[a](@/guide.html)\n```\n\n:::{tip}\n:class: x\n[b](@/guide.html)\n:::",
        "```{note}\n{ref}`a <guide>`\n```\n\n:::{tip}\n:class: x\n{ref}`b <guide>`\n:::",
    ),
    "directive-in-a-list": (
        "- x\n\n  ```{note}\n  [a](@/guide.html)\n  ```",
        "- x\n\n  ```{note}\n  {ref}`a <guide>`\n  ```",
    ),
    "eval-rst": (
        "```{eval-rst}\n`a <@/guide.html>`_\n```",
        "```{eval-rst}\n:ref:`a <guide>`\n```",
    ),
    "labels": (
        "[a](@/labels.html#build-run) [b](@/labels.html#id1) [c](@/labels.html#two-words)\n"
        "## Build & `run` ##\n\n## Page\n\nTwo words\n---",
        "{ref}`a <labels-build-run>` {ref}`b <labels-page>` {ref}`c <labels-two-words>`\n"
        "(labels-build-run)=\n## Build & `run` ##\n\n(labels-page)=\n## Page\n\n"
        "(labels-two-words)=\nTwo words\n---",
    ),
}

LEFT = {
    "code": "`[a](@/guide.html)` ``x ` <@/guide.html>``\n\n    [a](@/guide.html)",
    "fences": "```\n[a](@/guide.html)\n```\n\n~~~{code-block} md\n[a](@/guide.html)\n~~~",
    "comments": "% [a](@/guide.html)\n\n<!-- [a](@/guide.html) -->",
    "html": '<a href="@/guide.html">a</a>',
    "escaped": r"\[a](@/guide.html)",
    "not-a-link": "Without linkify, @/guide.html is only text.",
    "opted-out": "[a](@/guide.html) <!-- relayviz: ignore -->\n\n"
    "% relayviz: ignore\n[b](@/guide.html)",
}


def page(body):
    return f"# Page\n\n{text(body)}\n"


@pytest.fixture(scope="module")
def fixed(tmp_path_factory):
    bodies = {name: before for name, (before, _) in CONVERTED.items()} | LEFT
    files = {f"{name}.md": page(body) for name, body in bodies.items()}
    conf = "myst_enable_extensions = ['colon_fence', 'deflist']\nmyst_heading_anchors = 2"
    return Fixed(project(tmp_path_factory.mktemp("myst"), files, conf, ["myst_parser"]))


@pytest.mark.parametrize("name", CONVERTED)
def test_converted(fixed, name):
    assert fixed[f"{name}.md"] == page(CONVERTED[name][1])


@pytest.mark.parametrize("name", LEFT)
def test_left_alone(fixed, name):
    assert fixed[f"{name}.md"] == page(LEFT[name])


def test_safe(fixed):
    assert fixed.outcome.out == ""
    fixed.assert_safe()


def test_a_link_with_attributes_stays_markdown(tmp_path):
    files = {"p.md": "# P\n\n[a](@/guide.html#setup){.wide}\n"}
    conf = "myst_enable_extensions = ['attrs_inline']"
    fixed = Fixed(project(tmp_path, files, conf, ["myst_parser"]))
    assert fixed["p.md"] == "# P\n\n[a](#setup){.wide}\n"
    fixed.assert_safe()
