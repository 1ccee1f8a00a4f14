"""What the oldest TVM prints draws on the newest, and the other way round."""

import json
import subprocess
from collections import Counter

from sphinxcontrib_relayviz.readers import read
from sphinxcontrib_relayviz.readers.common.modules import has_relay
from tests.environments import RELAX, RELAY, ROOT
from tests.readers.cases import operators
from tests.readers.files import samples
from tests.readers.files.printing import pasted


def outline(graph):
    """What the same program has on any release: its operators, blocks and threads."""
    nests = graph.views["schedule"].nodes if graph.views else ()
    threads = {node.attrs.get("bind") for node in nests} - {None}
    blocks = sum(node.kind == "block" for node in nests)
    return Counter(operators(graph)), threads, blocks > 0


def prints_across_the_break():
    command = [RELAX if has_relay() else RELAY, "-m", "tests.readers.files.samples"]
    return json.loads(subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout)


def case_the_other_sides_prints_draw_as_our_own_programs():
    ours = samples.programs()
    for name, text in prints_across_the_break().items():
        assert outline(read(pasted(text))) == outline(read(ours[name])), name
