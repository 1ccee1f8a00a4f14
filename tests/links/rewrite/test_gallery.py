"""Gallery scripts and their README files."""

from importlib.metadata import version

import pytest

from tests.links.projects import Fixed, build, findings, links, project, snapshot, text, write

CONF = """
sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "auto",
    "image_scrapers": (),
    "min_reported_time": 1000,
}
"""
RULE = "#" * 30

SCRIPT = f'''
    # A licence, with @/guide.html in it.
    """
    Passes
    ======
    A `Pass`_ is in `the guide <@/guide.html>`_.

    .. _Pass: @/api.html#kit.Pass
    """
    URL = "@/guide.html"  # `Pass`_, @/guide.html and @/api.html#kit.run

    {RULE}
    # Using a `Pass`_
    # ---------------
    # See `the next
    # one <@/auto/more/plot_second.html#last-part>`_.

    # A comment: `a <@/guide.html>`_
    def helper():
        """Not a page: `a <@/guide.html>`_."""

    # %%
    # .. note::
    #
    #    Doc_
    #
    # .. _Doc: @/guide.html#setup
    #
    # The end.
    '''
FIXED_SCRIPT = f'''
    # A licence, with @/guide.html in it.
    """
    Passes
    ======
    A :py:class:`~kit.Pass` is in :ref:`the guide <guide>`.
    """
    URL = "@/guide.html"  # `Pass`_, @/guide.html and @/api.html#kit.run

    {RULE}
    # Using a :py:class:`~kit.Pass`
    # -----------------------------
    # See :ref:`the next
    # one <more-plot-second-last-part>`.

    # A comment: `a <@/guide.html>`_
    def helper():
        """Not a page: `a <@/guide.html>`_."""

    # %%
    # .. note::
    #
    #    :ref:`Doc <setup>`
    #
    # The end.
    '''
EXAMPLES = {
    "README.txt": "Examples\n========\n\nAfter `setup <@/guide.html#setup>`_.\n",
    "plot_first.py": SCRIPT,
    "more/GALLERY_HEADER.rst": "More\n----\n\nSee `the guide <@/guide.html>`__.\n",
    "more/plot_second.py": f'''
        """Second
        ======

        Text.

        Early part
        ----------
        """
        {RULE}
        # Last part
        # ---------
        ''',
}
PAGE = """
    Links
    =====

    `a <@/auto/plot_first.html>`_ `b <@/auto/index.html>`_ `c <@/auto/more/index.html>`_
    `d <@/auto/more/plot_second.html#early-part>`_ `e <@/auto/more/plot_second.html#second>`_
    """


def gallery(root, examples=EXAMPLES, conf=CONF):
    write(root / "examples", examples)
    return project(root, {"links.rst": PAGE}, conf, ["sphinx_gallery.gen_gallery"])


@pytest.fixture(scope="module")
def fixed(tmp_path_factory):
    return Fixed(gallery(tmp_path_factory.mktemp("gallery")))


def test_only_the_text_of_a_script_changes(fixed):
    assert fixed["../examples/plot_first.py"] == text(FIXED_SCRIPT)


def test_readme_files_are_sources_and_take_labels(fixed):
    assert fixed["../examples/README.txt"] == (
        ".. _auto:\n\nExamples\n========\n\nAfter :ref:`setup <setup>`.\n"
    )
    assert "See :ref:`the guide <guide>`." in fixed["../examples/more/GALLERY_HEADER.rst"]


def test_labels_go_into_the_script(fixed):
    script = fixed["../examples/more/plot_second.py"]
    assert ".. _more-plot-second-early-part:\n\nEarly part\n----------\n" in script
    assert f"{RULE}\n# .. _more-plot-second-last-part:\n#\n# Last part\n# ---------\n" in script


def test_a_whole_page_has_the_gallery_s_label(fixed):
    assert ":ref:`a <sphx_glr_auto_plot_first.py>`" in fixed["links.rst"]
    assert ":ref:`e <sphx_glr_auto_more_plot_second.py>`" in fixed["links.rst"]


def test_a_dead_url_in_a_comment_is_reported_at_the_script_s_line(fixed):
    first, suggestion = fixed.outcome.out.splitlines()
    assert "examples/plot_first.py:7:" in first
    assert first.endswith("api has no anchor #kit.run [dead-link]")
    assert ":py:meth:`kit.Pass.run`" in suggestion


def test_safe(fixed):
    fixed.assert_safe()


def test_sections_that_share_the_gallery_s_index(tmp_path):
    docs = gallery(tmp_path, conf=CONF + "sphinx_gallery_conf['nested_sections'] = False")
    write(docs, {"links.rst": "Links\n=====\n\n`a <@/auto/index.html#more>`_\n"})
    fixed = Fixed(docs)
    # Version 0.20 would drop the label that the link needs.
    assert (":ref:`a <" in fixed["links.rst"]) != version("sphinx-gallery").startswith("0.20.")
    assert ":ref:`the guide <guide>`" in fixed["../examples/more/GALLERY_HEADER.rst"]
    fixed.assert_safe()


def test_a_section_s_heading_on_the_gallery_s_index(tmp_path):
    docs = gallery(tmp_path)
    page = "`a <@/auto/index.html#more>`_ `b <@/auto/more/index.html#more>`_"
    fixed = Fixed(write(docs, {"links.rst": f"Links\n=====\n\n{page}\n"}))
    assert fixed["links.rst"].endswith(":ref:`b <sphx_glr_auto_more>`\n")
    assert "links.rst:4:1: the link to" in fixed.outcome.out
    fixed.assert_safe()


def test_no_tutorial_runs(tmp_path):
    script = f'"""\nT\n=\n"""\nopen({str(tmp_path / "ran")!r}, "w")\n'
    conf = CONF + "sphinx_gallery_conf['plot_gallery'] = True"
    docs = gallery(tmp_path, EXAMPLES | {"plot_runs.py": script}, conf)
    saved = snapshot(tmp_path)
    assert findings(docs)
    assert snapshot(tmp_path) == saved


@pytest.mark.parametrize("with_doctrees", [False, True])
def test_generated_pages_of_an_earlier_build_are_not_edited(tmp_path, with_doctrees):
    docs = gallery(tmp_path, EXAMPLES | {"plot_first.py": text(SCRIPT) + "print('output')\n"})
    build(docs, tmp_path / "out")
    generated, built = snapshot(docs / "auto"), snapshot(tmp_path / "out")
    links("fix", docs, *["--doctrees", tmp_path / "out/doctrees"] * with_doctrees)
    assert (tmp_path / "examples/plot_first.py").read_text().startswith(text(FIXED_SCRIPT))
    assert snapshot(docs / "auto") == generated
    assert snapshot(tmp_path / "out") == built


def test_a_jupytext_cell_is_not_rest(tmp_path):
    script = '"""\nT\n=\n"""\n# %% [markdown]\n# [a](@/guide.html)\n'
    links("fix", gallery(tmp_path, EXAMPLES | {"cells.py": script}))
    assert (tmp_path / "examples/cells.py").read_text() == text(script)


def test_opting_out_in_a_script(tmp_path):
    script = """
        '''
        T
        =
        .. relayviz: ignore

        `a <@/guide.html>`__
        '''
        x = 1  # @/gone.html  # relayviz: ignore

        # %%
        # .. relayviz: ignore
        #
        # `b <@/guide.html>`__
        #
        # `c <@/guide.html>`__
        """
    docs = gallery(tmp_path, EXAMPLES | {"kept.py": script})
    assert [each["line"] for each in findings(docs) if "kept" in each["path"]] == [15]


def test_line_ends_stay(tmp_path):
    def saved(script):
        return text(script).replace("\n", "\r\n").encode()

    links("fix", gallery(tmp_path, EXAMPLES | {"plot_first.py": saved(SCRIPT)}))
    assert (tmp_path / "examples/plot_first.py").read_bytes() == saved(FIXED_SCRIPT)


def test_a_readme_s_link_that_leaves_the_site_on_one_of_its_pages_is_mended(tmp_path):
    files = {
        "examples/README.txt": "Examples\n========\n",
        "examples/more/README.txt": "More\n----\n\n`a <../../guide.html>`__\n",
        "examples/more/plot_a.py": '"""\nA\n=\n"""\n',
    }
    write(tmp_path, files)
    [found] = findings(project(tmp_path, {}, CONF, ["sphinx_gallery.gen_gallery"]))
    assert found["replacement"] == ":ref:`a <guide>`"
