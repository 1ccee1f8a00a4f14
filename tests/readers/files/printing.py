"""For round trips: print a program, paste it, and compare what the two graphs would show."""

import importlib.util
import sys
from collections import Counter
from pathlib import Path
from types import ModuleType

from sphinxcontrib_relayviz.readers import is_drawable
from sphinxcontrib_relayviz.readers.files.python_source import run_script
from tests.environments import ROOT


def zoo_module(name):
    spec = importlib.util.spec_from_file_location(name, ROOT / f"docs/models/imported/{name}.py")
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]


def pasted(text):
    """The last drawable value that the Python text defines."""
    file = Path("pasted.py").resolve()
    file.write_bytes(text if isinstance(text, bytes) else text.encode())
    module = sys.modules["pasted"] = ModuleType("pasted")
    module.__file__ = str(file)
    last = run_script(file.read_bytes(), str(file), vars(module))
    return [value for value in (*vars(module).values(), last) if is_drawable(value)][-1]


def wiring(graph):
    """How often each operator stands with each type, set of attributes and history of operands.

    A print renames variables and buffers, repeats shared scalars, and leaves tensors' data out.
    """
    histories, cards = [], Counter()
    for index, node in enumerate(graph.nodes):
        params = graph.functions[node.function].params
        if node.kind == "constant":
            card = ("constant",)
        else:
            place = params.index(index) if index in params else None
            kind = "input" if node.kind == "weight" else node.kind
            operands = tuple(histories[each] for each in node.inputs)
            card = (
                kind,
                node.op,
                node.label,
                node.type,
                str(node.attrs).replace(".v", "_v"),
                place,
                operands,
            )
            cards[card] += 1
        histories.append(hash(card))
    return cards
