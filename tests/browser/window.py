"""A browser's window, driven by Selenium with real mouse, key and touch input."""

import os
import time
from base64 import b64decode
from contextlib import nullcontext, suppress
from io import BytesIO
from itertools import count
from typing import NamedTuple

from pypdf import PdfReader
from selenium import webdriver
from selenium.common import JavascriptException, StaleElementReferenceException
from selenium.webdriver import ActionChains
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin

from tests.sites import program

DESKTOP, WIDE, PHONE, SIDEWAYS = (1100, 800), (1500, 800), (390, 760), (780, 360)

_SHOWN = """const [selector, text] = arguments;
return [...document.querySelectorAll(selector)].filter((each) =>
  each.checkVisibility({ visibilityProperty: true }) && each.textContent.includes(text));"""
_CENTRE = """const [it] = arguments;
if (it instanceof HTMLElement) return it.scrollIntoView({ block: "center", behavior: "instant" });
const { x, y, width, height } = it.getBoundingClientRect();
if (x < 0 || x + width > innerWidth) it.closest(".rv-viewport").scrollBy(x - 60, 0);
scrollBy({ top: y + height / 2 - innerHeight / 2, behavior: "instant" });"""
_AT_REST = """const [it, done] = arguments;
const watch = (before, frames) => {
  const now = JSON.stringify(it.getBoundingClientRect());
  if (frames === 6) done();
  else requestAnimationFrame(() => watch(now, now === before ? frames + 1 : 0));
};
watch("", 0);"""
#: A frame brings the events of scrolling and resizing. A diagram says when it loads or unpacks.
_SETTLED = """const [done] = arguments;
requestAnimationFrame(() => setTimeout(() => done(!document.querySelector("[aria-busy=true]"))));"""
_HAS_ARRIVED = "return location.pathname !== arguments[0] && document.readyState === 'complete'"
#: What a look can raise while a page is being left, an element replaced or a download renamed.
_PASSING_FAULTS = JavascriptException, StaleElementReferenceException, FileNotFoundError


def chromium(downloads):
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium", "Chromium")
    for flag in (
        "headless",
        "disable-gpu",
        "disable-smooth-scrolling",
        # These keep one process for every page, which saves most of the time that a visit takes.
        "disable-site-isolation-trials",
        "disable-features=BackForwardCache,RenderDocument,SpareRendererForSitePerProcess",
        "force-prefers-reduced-motion",
        "disable-background-networking",
        "disable-component-update",
        "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ):
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:  # Chromium's sandbox refuses root.
        options.add_argument("--no-sandbox")
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    service = webdriver.ChromeService(program("chromedriver", "Chromium's driver"))
    return Chromium(webdriver.Chrome(options, service), downloads)


def firefox(downloads):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "Firefox")
    options.add_argument("--headless")
    for name, value in {
        "network.dns.disabled": True,
        "general.smoothScroll": False,
        "ui.prefersReducedMotion": 1,
        "layout.frame_rate": 30,
        "dom.w3c_touch_events.enabled": 1,
        "dom.ipc.processPrelaunch.enabled": False,
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
    }.items():
        options.set_preference(name, value)
    options.enable_bidi = True
    service = webdriver.FirefoxService(program("geckodriver", "Firefox's driver"))
    return Firefox(webdriver.Firefox(options, service), downloads)


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self):
        return self.right - self.left

    @property
    def centre(self):
        return round((self.left + self.right) / 2), round((self.top + self.bottom) / 2)

    def holds(self, other):
        return all(
            a <= b + 1
            for a, b in zip((*self[:2], *other[2:]), (*other[:2], *self[2:]), strict=True)
        )

    def meets(self, other):
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom


def until(condition):
    """The condition's value, once that is true."""
    end = time.monotonic() + 20
    while True:
        is_last_try = time.monotonic() > end
        with nullcontext() if is_last_try else suppress(*_PASSING_FAULTS):
            if value := condition():
                return value
        assert not is_last_try, "it never came true"
        time.sleep(0.1)


class Window:
    """Each action returns once the page has done what it started."""

    def __init__(self, driver, downloads):
        self.driver, self.downloads, self.size = driver, downloads, None
        self.visits = count()

    def visit(self, url, size=DESKTOP, query=""):
        if size != self.size:
            self.size = size
            self.resize(*size)
        # Left where it was, the pointer would come to rest on some part of the next page.
        self._pointer("mouse", (0, 0)).perform()
        # A new URL each time, so that no scroll position is restored.
        self.driver.get(f"{url}?visit={next(self.visits)}{query}")
        # Some themes scroll smoothly, and a test would measure on the way.
        self.run("document.documentElement.style.scrollBehavior = 'auto'")
        self.settle()
        return self

    def settle(self):
        until(lambda: self.driver.execute_async_script(_SETTLED))

    def _perform(self, actions):
        actions.perform()
        self.settle()

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def value(self, expression, element=None):
        """``it`` is the element."""
        return self.run(f"const it = arguments[0]; return {expression}", element)

    def all(self, selector, text=""):
        """Those that are displayed now."""
        return self.run(_SHOWN, selector, text)

    def one(self, selector, text=""):
        return until(lambda: self.all(selector, text))[0]

    def texts(self, selector):
        return self.run("return arguments[0].map((each) => each.textContent)", self.all(selector))

    def opener(self, text):
        """The last card or heading with this text that opens."""
        return until(lambda: self.all("[aria-expanded]", text))[-1]

    def find(self, query):
        """What the counter then says."""
        self.click(self.tool("Find in the diagram"))
        self.value("it.select()", self.focus)
        self.press(query)
        return self.one(".rv-count").text

    def printed(self):
        pdf = PdfReader(BytesIO(b64decode(self.driver.print_page())))
        return " ".join(" ".join(page.extract_text() for page in pdf.pages).split())

    def tool(self, label):
        return self.one(f".rv-viewer [aria-label='{label}']")

    def box(self, element):
        box = self.value("it.getBoundingClientRect().toJSON()", element)
        return Box(*(box[side] for side in Box._fields))

    def sees(self, element):
        """Whether all of it is in the window, with nothing over its middle."""
        box = self.box(element)
        uppermost = "it.contains(document.elementFromPoint({}, {}))".format(*box.centre)
        return Box(0, 0, *self.size).holds(box) and self.value(uppermost, element)

    @property
    def focus(self):
        return self.driver.switch_to.active_element

    @property
    def scrolled(self):
        return self.value("scrollY")

    def scroll_to(self, element):
        # Firefox does not scroll to a part of an SVG by itself.
        self.run(_CENTRE, element)
        return self.at_rest(element)

    def at_rest(self, element):
        """Lines of text get their heights over the frames after they come into sight."""
        self.driver.execute_async_script(_AT_REST, element)
        return element

    def _pointer(self, kind, target):
        if not isinstance(target, tuple):
            target = self.box(target if self.sees(target) else self.scroll_to(target)).centre
        actions = ActionBuilder(self.driver, mouse=PointerInput(kind, kind), duration=0)
        actions.pointer_action.move_to_location(*target)
        return actions

    def hover(self, target):
        """A target is an element or a point."""
        self._perform(self._pointer("mouse", target))

    def _clicking(self, target, kind):
        actions = self._pointer(kind, target)
        actions.pointer_action.pointer_down().pointer_up()
        return actions

    def click(self, target, kind="mouse"):
        self._perform(self._clicking(target, kind))

    def tap(self, target):
        self.click(target, "touch")

    def drag(self, start, end, kind="mouse"):
        actions = self._pointer(kind, start)
        middle = [(a + b) // 2 for a, b in zip(start, end, strict=True)]
        pointer = actions.pointer_action.pointer_down()
        pointer.move_to_location(*middle).move_to_location(*end).pointer_up()
        self._perform(actions)

    def pinch(self, x, y, *spreads):
        actions = ActionBuilder(self.driver, duration=0)
        for side in (-1, 1):
            finger = actions.add_pointer_input("touch", f"finger{side}")
            finger.create_pointer_move(0, x + side * spreads[0], y)
            finger.create_pointer_down(button=0)
            for spread in spreads[1:]:
                finger.create_pointer_move(20, x + side * spread, y)
            finger.create_pointer_up(0)
        self._perform(actions)

    def press(self, *keys, holding=None):
        self._holding(holding, lambda chain: chain.send_keys(*keys))

    def give_focus(self, element):
        self.value("it.focus()", element)
        self.settle()

    def press_in(self, element, *keys):
        element.send_keys(*keys)
        self.settle()

    def follow(self, link):
        """Clicks a link to another page, and waits for that one."""
        before = self.value("location.pathname")
        self._clicking(link, "mouse").perform()
        until(lambda: self.run(_HAS_ARRIVED, before))
        self.settle()

    def wheel(self, point, down, holding=None):
        origin = ScrollOrigin.from_viewport(*point)
        self._holding(holding, lambda chain: chain.scroll_from_origin(origin, 0, down))

    def _holding(self, key, act):
        if key:
            ActionChains(self.driver).key_down(key).perform()
        act(ActionChains(self.driver, duration=0)).perform()
        if key:
            ActionChains(self.driver).key_up(key).perform()
        self.settle()


class Chromium(Window):
    """Driven without WebDriver BiDi, which costs it more than the pages do."""

    def resize(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def take_errors(self):
        entries = self.driver.get_log("browser")
        return [entry["message"] for entry in entries if entry["source"] == "javascript"]


class Firefox(Window):
    def __init__(self, driver, downloads):
        super().__init__(driver, downloads)
        self.errors = []
        driver.script.add_javascript_error_handler(lambda entry: self.errors.append(entry.text))

    def resize(self, width, height):
        context, size = self.driver.current_window_handle, {"width": width, "height": height}
        self.driver.browsing_context.set_viewport(context=context, viewport=size)

    def take_errors(self):
        errors, self.errors = self.errors, []
        # It also reports a theme's own inline styles and scripts.
        return [each for each in errors if "Content-Security-Policy" not in each]
