"""Build the same ten models without diagrams, with relay_viz, and with us.

    python -m benchmarks.builds [--runs N]

The cases take turns, each in a new process, and the median run counts. relay_viz needs `dot`.
"""

import argparse
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.sites import OURS, RELAY_VIZ, Cost, Site, directive, verdict
from sphinxcontrib_relayviz.runner import available_cpus

WORKLOADS = (
    "mlp.get_workload(batch_size=1)",
    "resnet.get_workload(num_layers=8, image_shape=(3, 28, 28))",
    "resnet.get_workload(num_layers=18)",
    "resnet.get_workload(num_layers=50)",
    "mobilenet.get_workload()",
    "vgg.get_workload(batch_size=1, num_layers=16)",
    "squeezenet.get_workload()",
    "densenet.get_workload(batch_size=1)",
    "inception_v3.get_workload()",
    "dcgan.get_workload(batch_size=1)",
)
MODELS = [f"from tvm.relay import testing\nmod, params = testing.{each}" for each in WORKLOADS]
SMALL = """\
import tvm
from tvm import relay
x = relay.var("x", shape=(1, {size}))
mod = tvm.IRModule.from_expr(relay.nn.relu(relay.exp(x) + x))"""
#: The start of a small torch block, with the model `net`.
TORCH_MODELS = {
    "torch": "net = torch.nn.Sequential(torch.nn.Linear(8, {size}), torch.nn.ReLU())",
    "transformers": "from transformers.models.bert import modeling_bert as bert\n"
    "net = bert.BertIntermediate(bert.BertConfig(hidden_size=8, intermediate_size={size}))",
}
_TORCH_PYTHON = Path(__file__).resolve().parent.parent / ".venv/torch/bin/python"
_ALONE = """
import multiprocessing, tvm.relay.testing
def run(code): exec(code, {{}})
with multiprocessing.get_context("fork").Pool({workers}) as pool:
    pool.map(run, {models!r}, chunksize=1)
"""


def models_alone() -> Cost:
    code = _ALONE.format(workers=available_cpus(), models=MODELS)
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", code], check=True)
    return Cost(time.perf_counter() - start, 0, True)


def small_pages(count: int) -> list[str]:
    """Ten diagrams to a page, no two alike."""
    blocks = [directive(SMALL.format(size=size + 1)) for size in range(10 * count)]
    return ["".join(blocks[start : start + 10]) for start in range(0, len(blocks), 10)]


def torch_sites(folder: Path) -> dict[str, Site]:
    """Sixteen small blocks, each with a process of its own, and all in one ``context`` chain."""
    conf, sites = f"{OURS}relayviz_environments = {{'default': {str(_TORCH_PYTHON)!r}}}\n", {}
    for package, model in TORCH_MODELS.items():
        code = f"import torch\n{model}\ntorch.export.export(net, (torch.ones(1, 8),))"
        for name, options in ((package, ()), (f"{package}, one process", (":context:",))):
            blocks = (directive(code.format(size=size + 1), *options) for size in range(16))
            sites[f"16 {name}"] = Site(folder / name, conf, ["".join(blocks)])
    return sites


def measure(folder: Path, runs: int) -> dict[str, Cost]:
    pages = [directive(code) for code in MODELS]
    plain = Site(folder / "plain", "", [""] * len(pages))
    today, ours = Site(folder / "today", RELAY_VIZ, pages), Site(folder / "ours", OURS, pages)
    cases = {
        "no diagrams, cold": plain.cold,
        "model code alone": models_alone,
        "relay_viz, cold": today.cold,
        "relay_viz, prose edited": today.edited,
        "ours, cold": ours.cold,
        "ours, cache restored": ours.restored,
    }
    # These are short, so they take more runs to settle.
    quick = {
        "no diagrams, prose edited": plain.edited,
        "ours, prose edited": ours.edited,
        "no diagrams, no change": plain.build,
        "ours, no change": ours.build,
    }
    many = {
        "ours, 100 small": Site(folder / "100", OURS, small_pages(10)).cold,
        "ours, 1,000 small": Site(folder / "1000", OURS, small_pages(100)).cold,
        "relay_viz, 1,000 small": Site(folder / "today-1000", RELAY_VIZ, small_pages(100)).cold,
        **{name: site.cold for name, site in torch_sites(folder).items()},
    }
    costs = defaultdict(list)
    for group, times in ((cases, runs), (quick, 5 * runs), (many, runs)):
        for name, case in [*group.items()] * times:
            costs[name].append(case())
    return {
        name: Cost(median(seconds), max(megabytes), any(loaded))
        for name, each in costs.items()
        for seconds, megabytes, loaded in [zip(*each, strict=True)]
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=3)
    with TemporaryDirectory() as folder:
        costs = measure(Path(folder), parser.parse_args().runs)
    print(f"{available_cpus()} workers{'seconds':>27}{'MB':>7}  TVM loaded")
    for name, (seconds, megabytes, loaded) in costs.items():
        peak = f"{megabytes:.0f}" if megabytes else ""
        print(f"{name:30}{seconds:6.2f}{peak:>7}  {'yes' if loaded else 'no'}")
    print()
    for first, second, relation, target in (
        ("relay_viz, cold", "ours, cold", "at least", 2.5),
        ("relay_viz, prose edited", "ours, prose edited", "at least", 8),
        ("ours, prose edited", "no diagrams, prose edited", "at most", 1.1),
        ("16 torch", "16 torch, one process", "at most", 1.3),
        ("16 transformers", "16 transformers, one process", "at most", 1.3),
        ("ours, no change", "no diagrams, no change", "at most", 1.15),
        ("ours, cache restored", "no diagrams, cold", "at most", 1.5),
        ("ours, 1,000 small", "ours, 100 small", "at most", 10),
        ("ours, 1,000 small", "relay_viz, 1,000 small", "at most", 1),
    ):
        verdict(f"{first} / {second}", costs[first][0] / costs[second][0], relation, target)
    verdict("Sphinx's own process, cold", costs["ours, cold"].megabytes, "at most", 150, "MB")


if __name__ == "__main__":
    main()
