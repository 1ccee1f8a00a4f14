"""The files that a page with diagrams needs."""

import re
from functools import cache

from ..palette import STATIC, chart_sheets, legend_css, variables_css

_STYLE_SHEETS = ("picture.css", "figure.css", "viewer.css")
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w.]+)";\n', re.MULTILINE)


@cache
def assets() -> dict[str, str]:
    """The text of the style sheet and of the script, by their names under ``_static``."""
    rules = "".join((STATIC / name).read_text("utf-8") for name in _STYLE_SHEETS)
    script = "\n".join(_with_imports("main.js", {}).values())
    return {
        "relayviz.css": "".join((variables_css(), rules, legend_css(), *chart_sheets().values())),
        "relayviz.js": f'(() => {{\n"use strict";\n{script}}})();\n',
    }


def _with_imports(name: str, modules: dict[str, str]) -> dict[str, str]:
    """Adds a module after those that it imports, as plain script: ``file://`` loads no modules."""
    if name not in modules:
        source = (STATIC / "script" / name).read_text("utf-8")
        for imported in _IMPORT.findall(source):
            _with_imports(imported, modules)
        modules[name] = re.sub(r"(?m)^export ", "", _IMPORT.sub("", source))
    return modules
