"""On generated pages, `links fix` keeps the text and the destinations, and is idempotent."""

import random
from itertools import count
from textwrap import indent

import pytest
from docutils.nodes import make_id

from tests.links.projects import SITE, Fixed, project, write

WORDS = ["pass", "Setup", "tensor", "über", "日本", "it's", "a-b", "x_y", "(so)", "1 < 2", "&"]
# Link texts may equal these, and so claim their ids.
HEADINGS = ["Setup", "Usage notes", "tensor"]
PAGES = ["a.rst", "sub/b.rst", "sub/index.rst", "c.md", "sub/d.md", "auto/e.py", "auto/f.py"]
GALLERY = "sphinx_gallery_conf = {'examples_dirs': '../auto', 'gallery_dirs': 'auto'}"


class Writer:
    """Writes one page."""

    def __init__(self, chance, name):
        self.chance, self.name, self.markdown = chance, name, name.endswith(".md")
        self.definitions, self.numbers = [], count()

    def page(self):
        parts = [self.heading("Title", 1) + "\n\n" + self.prose()]
        for title in HEADINGS:
            blocks = [self.block() for _ in range(self.chance.randint(1, 3))]
            parts.append("\n\n".join([self.heading(title, 2), *blocks]))
        parts.append(self.heading(f"On {self.link(split=False)}", 2))
        parts[-1] += "\n\nEnd.\n\n" + self.chance.choice(["\n", "\n\n"]).join(self.definitions)
        content = "\n\n".join(parts).rstrip() + "\n"
        if self.name.endswith(".py"):
            blocks = (indent(part, "# ").replace("\n\n", "\n#\n").rstrip() for part in parts[1:])
            content = f'"""\n{parts[0]}\n"""\n' + "".join(f"\n# %%\n{b}\nx = 1\n" for b in blocks)
        return content.replace("\n", self.chance.choice(["\n", "\r\n"])).encode()

    def heading(self, title, level):
        if self.markdown:
            return f"{'#' * level} {title}"
        return f"{title}\n{'=-'[level - 1] * (len(title) + 2 * title.count('日本'))}"

    def block(self):
        body = self.prose()
        item = "- " + indent(body, "  ")[2:]
        if self.markdown:
            code = f"```\n[a]({self.url()})\n```"
            choices = [indent(body, "> "), f"```{{note}}\n{body}\n```", f"{body}\n\n{code}"]
        else:
            code = f"::\n\n   `a <{self.url()}>`_"
            choices = [".. note::\n\n" + indent(body, "   "), self.table(body), f"{body}\n\n{code}"]
        return self.chance.choice([body, item, *choices])

    def table(self, body):
        widths = {line: len(line) + 2 * line.count("日本") for line in body.splitlines()}
        width = max(widths.values())
        rule = f"+-{'-' * width}-+---+"
        rows = (f"| {line}{' ' * (width - widths[line])} | z |" for line in body.splitlines())
        return "\n".join([rule, *rows, rule])

    def prose(self):
        text = "See"
        for _ in range(self.chance.randint(1, 3)):
            text += self.chance.choice([" ", "\nand "]) + self.link()
            text += self.chance.choice(["", ",", "."]) + " " + self.chance.choice(WORDS)
        return text

    def link(self, split=True):
        url, number = self.url(), next(self.numbers)
        gap = self.chance.choice([" ", " ", "\n"]) if split else " "
        title = f"to{gap}{self.chance.choice(WORDS[:8])} {number}"
        name = " ".join(title.split())
        if self.markdown:
            forms = [
                (f"[{title}]({url})", None),
                (f"[`x` {title}]({url})", None),
                (f"<{url}>", None),
                (f"[{title}][r{number}]", f"[r{number}]: {url}"),
                (f"[{title}]", f"[{name}]: {url}"),
            ]
        else:
            forms = [
                (f"`{title} <{url}>`_", None),
                (f"`{self.chance.choice(HEADINGS)}{gap}<{url}>`__", None),
                (f"`{self.chance.choice(HEADINGS + [name] * 5)} <{url}>`_", None),
                (url, None),
                (f"`{title}`_", f".. _{name}: {url}"),
                (f"`{title}`__", f"__ {url}"),
                (f"n{number}_", f".. _n{number}:{gap}   {url}"),
            ]
        link, definition = self.chance.choice(forms)
        self.definitions += [definition] if definition else []
        return link

    def url(self):
        page = self.chance.choice(PAGES).rpartition(".")[0]
        own = f"{self.chance.choice(['', 'stable/'])}{page}.html"
        anchor = make_id(self.chance.choice(HEADINGS))
        live = [own, f"{own}#{anchor}", f"{own}?highlight=x#{anchor}", "api.html#kit.Pass.run"]
        return f"{SITE}/" + self.chance.choice([*live * 3, f"{own}#gone", "v1.0/a.html"])


def check(root, seed):
    chance = random.Random(seed)
    files = {name: Writer(chance, name).page() for name in PAGES}
    scripts = {name: files.pop(name) for name in PAGES if name.endswith(".py")}
    write(root, scripts | {"auto/README.txt": "Gallery\n=======\n"})
    fixed = Fixed(project(root, files, GALLERY, ["myst_parser", "sphinx_gallery.gen_gallery"]))
    fixed.assert_safe()
    # Refusing everything would be safe too.
    for line in fixed.outcome.out.splitlines():
        assert "[unconvertible]" not in line or "the published anchor" in line
    return fixed


@pytest.mark.parametrize("seed", range(3))
def test_generated_pages(tmp_path, seed):
    check(tmp_path, seed)
