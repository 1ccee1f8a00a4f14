"""Each form of link in reST. A case is a page's body before and after `links fix`."""

import pytest

from tests.links.projects import Fixed, project, text

OTHER_DOMAINS = (
    "\n\n.. c:function:: int f(int x)\n.. cpp:function:: template<class T> void g(T x)\n"
    ".. program:: tool\n.. option:: -v"
)

CONVERTED = {
    "named": ("See `the guide <@/guide.html>`_.", "See :ref:`the guide <guide>`."),
    "anonymous": ("(`Set up <@/guide.html#setting-up>`__)", "(:ref:`Set up <setup>`)"),
    "several-on-a-line": (
        "`a <@/guide.html>`_, `b <https://example.com/guide.html>`_ and `c <@/guide.html#setup>`_",
        ":ref:`a <guide>`, `b <https://example.com/guide.html>`_ and :ref:`c <setup>`",
    ),
    "split-title": ("A `long\ntitle <@/guide.html>`_ here.", "A :ref:`long\ntitle <guide>` here."),
    "split-before-url": ("- A `title\n  <@/guide.html>`_.", "- A :ref:`title\n  <guide>`."),
    "split-url": ("A `title <@/guide.html\n#setup>`_ here.", "A :ref:`title\n<setup>` here."),
    "target": (
        "Read Guide_ or `the\nguide <Guide_>`_, then `guide`_.\n\n.. _Guide: @/guide.html\n\nZ",
        "Read :ref:`Guide <guide>` or :ref:`the\nguide <guide>`, then :ref:`guide <guide>`.\n\nZ",
    ),
    "target-among-others": (
        "a_ b_ c_\n\n.. _a: https://example.com\n.. _b:\n   @/guide.html\n.. _c: https://example.net",
        "a_ :ref:`b <guide>` c_\n\n.. _a: https://example.com\n.. _c: https://example.net",
    ),
    "chained-targets": (
        "one_ two_ three_\n\n.. _one:\n.. _two: @/guide.html\n.. _three: two_",
        ":ref:`one <guide>` :ref:`two <guide>` :ref:`three <guide>`",
    ),
    "quoted-target": ("`a: b`_\n\n.. _`a: b`: @/guide.html", ":ref:`a: b <guide>`"),
    "anonymous-targets": (
        "a__ `b c`__ d__\n\n__ @/guide.html\n__ https://example.com\n.. __: @/guide.html#setup",
        ":ref:`a <guide>` `b c`__ :ref:`d <setup>`\n\n__ https://example.com",
    ),
    "inline-definition": (
        "`Manual <@/guide.html>`_ and Manual_ again.",
        ":ref:`Manual <guide>` and :ref:`Manual <guide>` again.",
    ),
    "bare": ("At @/guide.html.", "At :ref:`guide`."),
    "bare-in-brackets": ("At <@/guide.html>.", "At <:ref:`guide`>."),
    "untitled": ("At `<@/guide.html>`_.", "At :ref:`guide`."),
    "url-as-text": ("`docs.example.org/guide.html <@/guide.html>`__", ":ref:`guide`"),
    "bare-object": ("At @/api.html#kit.build.", "At :py:func:`kit.build`."),
    "bare-to-a-paragraph": (
        "@/bare-to-a-paragraph.html#para\n\n.. _para:\n\nText.",
        ":ref:`Page <para>`\n\n.. _para:\n\nText.",
    ),
    "code-in-text": ("`Use ``x``s <@/guide.html>`_.", ":ref:`Use ``x``s <guide>`."),
    "code-as-substitution": (
        "A |Pass|_.\n\n.. |Pass| replace:: ``Pass``\n.. _Pass: @/api.html#kit.Pass",
        "A |Pass|.\n\n.. |Pass| replace:: :py:class:`~kit.Pass`",
    ),
    "text-as-substitution": (
        "|g|_, |g|_\n\n.. |g| replace:: the guide\n.. _g: @/guide.html",
        "|g|, |g|\n\n.. |g| replace:: :ref:`the guide <guide>`",
    ),
    "in-a-substitution": (
        "|it|\n\n.. |it| replace:: `the guide <@/guide.html>`__",
        "|it|\n\n.. |it| replace:: :ref:`the guide <guide>`",
    ),
    "angle-in-text": (r"`Array\<T\> <@/guide.html>`_", r":ref:`Array\<T\> <guide>`"),
    "bang-in-text": ("`!x <@/guide.html>`_", r":ref:`\!x <guide>`"),
    "quotes-in-text": ('`it\'s "so" -- yes <@/guide.html>`_', ':ref:`it\'s "so" -- yes <guide>`'),
    "objects": (
        "`Pass <@/api.html#kit.Pass>`_ `Pass.run <@/api.html#kit.Pass.run>`_\n"
        "`kit.build() <@/api.html#kit.build>`_ `build <@/api.html#kit.build>`_\n"
        "`level <@/api.html#kit.Pass.level>`_ `Diagnostic <@/api.html#kit.Diagnostic>`_\n"
        "`kit <@/api.html#module-kit>`_ `tensors <@/api.html#term-tensor>`_",
        ":py:class:`~kit.Pass` :py:meth:`Pass.run <kit.Pass.run>`\n"
        ":py:func:`kit.build` :py:func:`build <kit.build>`\n"
        ":py:attr:`~kit.Pass.level` :py:exc:`~kit.Diagnostic`\n"
        ":py:mod:`kit` :term:`tensors <tensor>`",
    ),
    "other-domains": (
        "`f <@/other-domains.html#c.f>`_ `g <@/other-domains.html#_CPPv4I0E1gv1T>`_\n"
        "`-v <@/other-domains.html#cmdoption-tool-v>`_" + OTHER_DOMAINS,
        ":c:func:`f <f>` :cpp:func:`g <g>`\n:option:`-v <tool -v>`" + OTHER_DOMAINS,
    ),
    "generated-page": ("`Index <@/genindex.html>`_", ":ref:`Index <genindex>`"),
    "heading": (
        "Use `it <@/guide.html>`_\n" + "-" * 47,
        "Use :ref:`it <guide>`\n" + "-" * 21,
    ),
    "longer-heading": (
        "Wide 日本 Big_\n--------------\n\n.. _Big: @/guide.html",
        "Wide 日本 :ref:`Big <guide>`\n----------------------------",
    ),
    "overline": (
        "---------\n A Big_\n---------\n\n.. _Big: @/guide.html",
        "-----------------------\n A :ref:`Big <guide>`\n-----------------------",
    ),
    "grid-table": (
        """
        +------+----+
        | Head | é  |
        +======+====+
        | Doc_ | 日 |
        +------+----+
        | spanning  |
        +-----------+

        .. _Doc: @/guide.html""",
        """
        +--------------------+----+
        | Head               | é  |
        +====================+====+
        | :ref:`Doc <guide>` | 日 |
        +--------------------+----+
        | spanning                |
        +-------------------------+""",
    ),
    "roomy-grid-table": (
        """
        +--------------------------------------------+---+
        | `a <https://docs.example.org/guide.html>`_ | b |
        +--------------------------------------------+---+""",
        """
        +--------------------------------------------+---+
        | :ref:`a <guide>`                           | b |
        +--------------------------------------------+---+""",
    ),
    "simple-table": (
        """
        ====  ====
        A     B
        ====  ====
        Doc_  x
        y     Doc_
        ====  ====

        .. _Doc: @/guide.html""",
        """
        ==================  ==================
        A                   B
        ==================  ==================
        :ref:`Doc <guide>`  x
        y                   :ref:`Doc <guide>`
        ==================  ==================""",
    ),
    "list-table": (
        ".. list-table::\n\n   * - `a <@/guide.html>`_\n     - b",
        ".. list-table::\n\n   * - :ref:`a <guide>`\n     - b",
    ),
    "csv-table": (
        '.. csv-table::\n\n   "`a <@/guide.html>`_", b\n   c,`d <@/guide.html>`_',
        '.. csv-table::\n\n   ":ref:`a <guide>`", b\n   c,:ref:`d <guide>`',
    ),
    "note": (
        ".. note:: See `a <@/guide.html>`_\n   and `b <@/guide.html>`_.",
        ".. note:: See :ref:`a <guide>`\n   and :ref:`b <guide>`.",
    ),
    "code-caption": (
        ".. code-block:: text\n   :caption: `a <@/guide.html>`_\n\n   `a <@/guide.html>`_",
        ".. code-block:: text\n   :caption: :ref:`a <guide>`\n\n   `a <@/guide.html>`_",
    ),
    "lists": (
        "x\n\n:f: `a <@/guide.html>`_\n\n`t <@/guide.html>`_\n\t`d <@/guide.html>`_\n\n"
        "| `l <@/guide.html>`_\n\n#. [1]_\n\n.. [1] `n <@/guide.html>`_",
        "x\n\n:f: :ref:`a <guide>`\n\n:ref:`t <guide>`\n\t:ref:`d <guide>`\n\n"
        "| :ref:`l <guide>`\n\n#. [1]_\n\n.. [1] :ref:`n <guide>`",
    ),
    "beside-code": (
        "``@/guide.html`` and `a <@/guide.html>`_::\n\n   `a <@/guide.html>`_",
        "``@/guide.html`` and :ref:`a <guide>`::\n\n   `a <@/guide.html>`_",
    ),
    "own-page": (
        "`Down <@/own-page.html#below>`_\n\nBelow\n-----",
        ":ref:`Down <own-page-below>`\n\n.. _own-page-below:\n\nBelow\n-----",
    ),
    "label-of-a-video": (
        "`a <@/label-of-a-video.html#next>`_ `b <@/label-of-a-video.html#video>`_\n\n"
        ".. _video:\n\n.. raw:: html\n\n   <video></video>\n\nNext\n----",
        ":ref:`a <label-of-a-video-next>` :ref:`b <video>`\n\n"
        ".. _video:\n\n.. raw:: html\n\n   <video></video>\n\n"
        ".. _label-of-a-video-next:\n\nNext\n----",
    ),
    "label-of-a-toctree": (
        "`a <@/label-of-a-toctree.html#next>`_\n\n.. _toc:\n.. toctree::\n\n   api\n\nNext\n----",
        ":ref:`a <label-of-a-toctree-next>`\n\n.. _toc:\n.. toctree::\n\n   api\n\n"
        ".. _label-of-a-toctree-next:\n\nNext\n----",
    ),
    "heading-like-a-module": (
        "`a <@/heading-like-a-module.html#module-kit>`_\n\n.. _mk:\n\nModule kit\n----------",
        ":ref:`a <mk>`\n\n.. _mk:\n\nModule kit\n----------",
    ),
    "label-and-link": (
        "`a <@/label-and-link.html#doc-x>`_\n\nDoc_ x\n------\n\n.. _Doc: @/guide.html",
        ":ref:`a <label-and-link-doc-x>`\n\n"
        ".. _label-and-link-doc-x:\n\n:ref:`Doc <guide>` x\n--------------------",
    ),
    "definition-still-used": (
        "Doc_\n\n.. parsed-literal::\n\n   Doc_\n\n.. _Doc: @/guide.html",
        ":ref:`Doc <guide>`\n\n.. parsed-literal::\n\n   Doc_\n\n.. _Doc: @/guide.html",
    ),
    "one-use-opts-out": (
        "Doc_\n\n.. relayviz: ignore\n\nDoc_\n\n.. _Doc: @/guide.html",
        ":ref:`Doc <guide>`\n\n.. relayviz: ignore\n\nDoc_\n\n.. _Doc: @/guide.html",
    ),
}

LEFT = {
    "literal": "``@/guide.html`` and :samp:`@/guide.html` and :code:`a <@/guide.html>`",
    "literal-block": "Run::\n\n   curl @/guide.html\n\nOr::\n\n> `a <@/guide.html>`_",
    "code-block": ".. code-block:: python\n\n   # `a <@/guide.html>`_\n   url = '@/guide.html'",
    "doctest": ">>> get('@/guide.html')",
    "comment": ".. see `a <@/guide.html>`_\n   and @/guide.html",
    "raw": '.. raw:: html\n\n   <a href="@/guide.html">a</a>',
    "emphasis": "*@/guide.html* and **`a <@/guide.html>`_**",
    "image": ".. image:: https://example.com/a.png\n   :target: @/guide.html",
    "pinned": "`a <@/v0.6/guide.html>`_ `b <@/en/1.2.0/guide.html>`_",
    "other-host": "`a <https://docs.example.org.uk/guide.html>`_ `b <https://example.org/>`_",
    "not-built": "`a <@/doxygen/index.html>`_ `b <@/_static/x.html>`_ `c <@/paper.pdf>`_",
    "search": "`a <@/search.html?q=pass>`_",
    "opted-out": ".. relayviz: ignore\n\n`a <@/guide.html>`_ and\n`dead <@/gone.html>`_",
    "definition-opts-out": "Doc_\n\n.. relayviz: ignore\n.. _Doc: @/guide.html",
}

REPORTED = {
    "claims-an-id": (
        "`Setup <@/guide.html#setup>`_\n\nSetup\n-----",
        "the published anchor claims-an-id#id1 would move",
    ),
    "definition-claims-an-id": (
        "Usage_\n\n.. _Usage: @/guide.html\n\nUsage\n-----",
        "the published anchor definition-claims-an-id#id1 would move",
    ),
    "image-as-substitution": (
        "|i|_\n\n.. |i| image:: https://example.com/a.png\n.. _i: @/guide.html",
        "a role cannot show this substitution",
    ),
    "code-for-a-section": (
        "|c|_\n\n.. |c| replace:: ``code``\n.. _c: @/guide.html",
        "a role cannot show this substitution",
    ),
    "nested-markup": ("`Use ``x`` here <@/guide.html>`_", "markup in its text has broken it"),
    "unpaired": (
        "__ @/guide.html\n__ https://example.com\n\na__\n\n.. parsed-literal::\n\n   b__",
        "its anonymous reference cannot be told",
    ),
    "copied-into-contents": (
        "A `b <@/guide.html>`__\n" + "-" * 60 + "\n\n.. contents::",
        '"b" would become a link. Convert it by hand',
    ),
    "footnote": (
        "[#note]_ `a <@/footnote.html#note>`_\n\n.. [#note] Text.",
        "its anchor is neither a section nor an object",
    ),
    "index-letter": ("`P <@/genindex.html#P>`_", "a page that Sphinx generates"),
}


def page(body):
    return f"Page\n====\n\n{text(body)}\n"


@pytest.fixture(scope="module")
def fixed(tmp_path_factory):
    bodies = {name: case[0] for name, case in (CONVERTED | REPORTED).items()} | LEFT
    files = {f"{name}.rst": page(body) for name, body in bodies.items()}
    return Fixed(project(tmp_path_factory.mktemp("rst"), files))


@pytest.mark.parametrize("name", CONVERTED)
def test_converted(fixed, name):
    assert fixed[f"{name}.rst"] == page(CONVERTED[name][1])


@pytest.mark.parametrize("name", LEFT)
def test_left_alone_in_silence(fixed, name):
    assert fixed[f"{name}.rst"] == page(LEFT[name])
    assert f"\n{name}.rst:" not in f"\n{fixed.outcome.out}"


@pytest.mark.parametrize("name", REPORTED)
def test_left_alone_with_the_reason(fixed, name):
    body, reason = REPORTED[name]
    assert fixed[f"{name}.rst"] == page(body)
    (line,) = [each for each in fixed.outcome.out.splitlines() if each.startswith(f"{name}.rst:4")]
    assert reason in line


def test_safe(fixed):
    fixed.assert_safe()
