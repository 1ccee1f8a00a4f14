"""What goes wrong in a gallery is reported in the author's own file."""

import pytest

from tests.display.galleries import CHAIN
from tests.sites import PLAIN


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["LF", "CRLF"])
def test_warnings_name_the_line_of_the_script_on_every_build(gallery, newline):
    gallery.settle(PLAIN)
    path = gallery.tutorial(
        "a",
        CHAIN,
        """
        def helper():
            show(chain("a"), highlight="absent")

        # %%
        # The relay-graph directive:
        #
        # .. relay-graph::
        #    :detail: most
        #
        #    chain("a")
        #
        # .. note::
        #
        #    .. relay-graph::
        #       :detail: least
        #
        #       chain("a")

        helper()
        show(chain("a"), view="schedule")

        ##############################################
        # .. relay-graph::
        #
        #    # A comment.
        #    if True:
        #        undefined
        """,
    )
    path.write_bytes(path.read_bytes().replace(b"\n", newline.encode()))
    gallery.write(
        "tutorials/GALLERY_HEADER.rst", "Tutorials\n=========\n\n.. relay-graph::\n\n   1 / 0\n"
    )
    expected = [
        ("a.py", ":detail: most", "'most' is not one of"),
        ("a.py", ":detail: least", "'least' is not one of"),
        ("a.py", 'highlight="absent"', "'absent' matches nothing"),
        ("a.py", 'view="schedule"', "needs TE or TIR code"),
        ("a.py", "undefined", "NameError"),
        ("GALLERY_HEADER.rst", "1 / 0", "ZeroDivisionError"),
    ]
    for _ in range(2):
        warnings = gallery.build().warnings
        for (at, message), (name, line, cause) in zip(warnings, expected, strict=True):
            assert at == gallery.place(f"tutorials/{name}", line)
            assert cause in message


@pytest.mark.parametrize("cause", ["is missing", "not valid JSON"])
def test_a_lost_graph_says_how_to_make_it_again(gallery, cause):
    gallery.tutorial("a", CHAIN, "show(chain('a'))\n")
    gallery.clean_build()
    (graph,) = gallery.source.glob("auto/images/*.json")
    graph.unlink() if cause == "is missing" else graph.write_text("{")
    ((at, message),) = gallery.build().warnings
    assert at == gallery.place("tutorials/a.py", "show(chain")
    assert cause in message
    assert "delete auto/a.py.md5 and build" in message

    (gallery.source / "auto/a.py.md5").unlink()
    assert gallery.clean_build().ops("auto/a.html") == [["a"]]


def test_a_bad_option_fails_the_tutorial_at_its_line(gallery):
    gallery.tutorial("a", CHAIN, "show(chain('a'), detial='ops')\n")
    built = gallery.build()
    assert built.status
    assert 'a.py", line 10' in built.output
    assert "Did you mean 'detail'?" in built.output


def test_without_the_scraper_the_page_has_the_listing_and_the_remedy(gallery):
    gallery.settle(image_scrapers=("matplotlib",))
    gallery.tutorial("a", CHAIN, "show(chain('a'))\n")
    output = gallery.build().soup("auto/a.html").select_one(".sphx-glr-script-out").text
    assert "= a(" in output
    assert "add 'sphinxcontrib_relayviz' to 'image_scrapers'" in output


def test_the_scraper_asks_for_the_extension(gallery):
    gallery.settle("extensions.remove('sphinxcontrib_relayviz')")
    gallery.tutorial("a", CHAIN, "show(chain('a'))\n")
    built = gallery.build()
    assert built.status
    assert "must be among the extensions too" in built.output
