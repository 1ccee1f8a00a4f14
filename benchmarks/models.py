"""Build pages with a Llama, a tangled graph, costs and many passes, beside a one-operator page.

    python -m benchmarks.models [--runs N]

Each build is cold. A model's own code is timed alone too, in a process that has imported TVM.
"""

import argparse
import subprocess
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.builds import MODELS
from benchmarks.sites import OURS, Site, directive, verdict

ROOT = Path(__file__).parent.parent
RELAX = ROOT / ".venv/relax/bin/python"
IN_RELAX = f"{OURS}relayviz_environments = {{'default': {str(RELAX)!r}}}\n"
FIND_LLAMA = f"import sys; sys.path.append({str(ROOT / 'docs/models/imported')!r})\n"
LLAMA = FIND_LLAMA + "from llama import llama\nmod = llama({})"
LOWERING = ("LegalizeOps", "AnnotateTIROpPattern", "FuseOps", "FuseTIR")
ONE_RELAX = """\
from tvm.relax.frontend import nn
nn.ReLU().export_tvm({"forward": {"x": nn.spec.Tensor([1, 8], "float32")}})"""
ONE_RELAY = 'from tvm import relay\nrelay.exp(relay.var("x", shape=(1, 8)))'
TANGLE = """\
import random
from tvm import relay
values = [relay.var("x", shape=(1, 8))]
for index in range(20_000):
    values.append(relay.add(values[-1], random.choice(values)))
values[-1]"""
RESNET = "from tvm.relay import testing\ntesting.resnet.get_net(1, 1000, 50)"
CLEANING = "InferType, FoldConstant, EliminateCommonSubexpr, SimplifyExpr, DeadCodeElimination"
CHANGING = (
    "SimplifyInference",
    "CanonicalizeOps",
    'ConvertLayout({"nn.conv2d": ["NHWC", "default"]})',
    'ToMixedPrecision("float16")',
    "FuseOps(2)",
)
THIRTY_PASSES = ", ".join(f"{CLEANING}, {each}" for each in CHANGING)
_ALONE = """
import time, tvm.relax
start = time.perf_counter()
{code}
built = time.perf_counter()
for name in {passes!r}:
    mod = getattr(tvm.relax.transform, name)()(mod)
print(built - start, time.perf_counter() - built)
"""


def alone(code: str, passes: tuple[str, ...] = ()) -> list[float]:
    """The seconds that the code takes, and then the passes."""
    command = [RELAX, "-c", _ALONE.format(code=code, passes=passes)]
    return [float(each) for each in subprocess.check_output(command, text=True).split()]


def added_bytes(site: Site) -> tuple[int, int]:
    """To its page, and in files that the page loads later."""
    drawn, empty = ((site.output / f"p{n}.html").stat().st_size for n in (0, 1))
    return drawn - empty, sum(f.stat().st_size for f in site.output.glob("_static/relayviz/*.js"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=3)
    runs = parser.parse_args().runs
    llama, experts, deep = (LLAMA.format(each) for each in ("", "experts=8", "layers=320"))
    pages = {
        "one operator, Relax": (IN_RELAX, directive(ONE_RELAX)),
        "Llama": (IN_RELAX, directive(llama)),
        "Llama with 8 experts": (IN_RELAX, directive(experts)),
        "Llama of 320 layers": (IN_RELAX, directive(deep, ":timeout: 600")),
        "Llama, four passes": (IN_RELAX, directive(llama, f":passes: {', '.join(LOWERING)}")),
        "one operator, Relay": (OURS, directive(ONE_RELAY)),
        "tangle of 20,000": (OURS, directive(TANGLE)),
        "ResNet-50, thirty passes": (OURS, directive(RESNET, f":passes: {THIRTY_PASSES}")),
    }
    with TemporaryDirectory() as name:
        sites = {
            case: Site(Path(name, str(number)), conf, [page, ""])
            for number, (case, (conf, page)) in enumerate(pages.items())
        }
        for case, options in (("ten models", ()), ("ten models with costs", (":costs:",))):
            sites[case] = Site(Path(name, case), OURS, [directive(m, *options) for m in MODELS])
        rounds = []
        for _ in range(runs):
            rounds.append({case: site.cold().seconds for case, site in sites.items()})
            rounds[-1]["Llama's code"], rounds[-1]["the four passes"] = alone(llama, LOWERING)
            rounds[-1]["the experts' code"] = alone(experts)[0]
            rounds[-1]["the 320 layers' code"] = alone(deep)[0]
        sizes = {case: added_bytes(sites[case]) for case in ("Llama", "ResNet-50, thirty passes")}
    seconds = {case: median(each[case] for each in rounds) for case in rounds[0]}
    for case, figure in seconds.items():
        print(f"{case:28}{figure:8.2f} s")
    print()
    one = seconds["one operator, Relax"]
    seconds["the passes and one operator"] = seconds["the four passes"] + one
    for first, second, target in (
        ("Llama", "one operator, Relax", 1.3),
        ("Llama with 8 experts", "one operator, Relax", 2),
        ("Llama, four passes", "the passes and one operator", 1.5),
        ("tangle of 20,000", "one operator, Relay", 8),
        ("ten models with costs", "ten models", 1.05),
    ):
        verdict(f"{first} / {second}", seconds[first] / seconds[second], "at most", target)
    deeper = seconds["Llama of 320 layers"] - seconds["the 320 layers' code"] - one
    growth = deeper / (seconds["Llama"] - seconds["Llama's code"] - one)
    print(f"{'reading and drawing: 320 layers / 32':58}{growth:7.2f} ×  10 is linear")
    for (case, (page, later)), target in zip(sizes.items(), (300, 1000), strict=True):
        print(f"{case + ' adds to its page':58}{page / 1000:7.2f} kB")
        verdict("  with what it loads later", (page + later) / 1000, "at most", target, "kB")


if __name__ == "__main__":
    main()
