import pytest
from playwright.sync_api import sync_playwright
from tvm.relay import testing

from tests.sites import Site, directive, program

PASSES = "from tvm import relay\nrelay.var('x', shape=(2,)) * relay.exp(relay.const(1.0))"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("viewer"), "html_theme = 'furo'")
    site.save("resnet.json", testing.resnet.get_net(1, 1000, 50))
    site.page("api", ".. py:function:: tvm.relay.nn.max_pool2d(x)\n")
    site.page("prose", ":relay-node:`that one <net:stage3_unit4_conv2_weight>`\n")
    site.page("passes", directive(PASSES, passes="FoldConstant, FuseOps(2)"))
    site.page("index", directive(argument="resnet.json", name="net"), "Prose.\n\n" * 60)
    site.clean_build()
    return site


@pytest.fixture(scope="package")
def browser():
    path = program("chromium", "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def visit(browser, site):
    """Opens a page from `file://`. A script error, or a request for anything else, fails."""
    contexts, faults = [], []

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    def visit(name="index", out="out", **options):
        contexts.append(
            browser.new_context(**{"viewport": {"width": 1400, "height": 900}} | options)
        )
        page = contexts[-1].new_page()
        page.route("http*://**", refuse)
        page.on("pageerror", lambda error: faults.append(error))
        page.goto((site.folder / out / "html" / f"{name}.html").as_uri())
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []
