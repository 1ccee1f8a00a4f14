"""Build pages with very large graphs, cold, beside a page with a one-operator diagram.

python -m benchmarks.sizes [--runs N]
"""

import argparse
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.sites import OURS, Site, directive, verdict

CHAIN = """\
from tvm import relay
y = relay.var("x", shape=(1, 8))
for index in range({calls}):
    y = relay.exp(y) if index % 2 else relay.nn.relu(y)
y"""
DENSE = """\
from tvm import relay
features = [relay.var("x", shape=(1, 4))]
for layer in range(67):
    weight = relay.var(f"w{layer}", shape=(4, 4 * layer + 4))
    features.append(relay.nn.relu(relay.nn.dense(relay.concatenate(features, 1), weight)))
features[-1]"""
RESNET = "from tvm.relay import testing\ntesting.resnet.get_net(1, 1000, 152)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=3)
    runs = parser.parse_args().runs
    pages = {f"chain of {n:,}": directive(CHAIN.format(calls=n)) for n in (1, 2_000, 20_000)}
    pages["dense net of 201, ops"] = directive(DENSE, ":detail: ops")
    with TemporaryDirectory() as name:
        folder = Path(name)
        sites = {case: Site(folder / case, OURS, [page]) for case, page in pages.items()}
        huge = directive(CHAIN.format(calls=50_001))
        sites["chain of 50,001, refused"] = Site(folder / "huge", OURS, [huge], "focus or function")
        rounds = [{case: site.cold().seconds for case, site in sites.items()} for _ in range(runs)]
        resnet = Site(folder / "resnet", OURS, [directive(RESNET), ""])
        resnet.build()
        drawn, empty = ((resnet.output / f"p{n}.html").stat().st_size for n in (0, 1))
    seconds = {case: median(each[case] for each in rounds) for case in sites}
    for case, figure in seconds.items():
        print(f"{case:28}{figure:8.2f} s")
    print()
    one = seconds["chain of 1"]
    for case in ("chain of 20,000", "dense net of 201, ops"):
        verdict(f"{case} / chain of 1", seconds[case] / one, "at most", 3)
    growth = (seconds["chain of 20,000"] - one) / (seconds["chain of 2,000"] - one)
    print(f"{'time over the chain of 1: 20,000 / 2,000':58}{growth:7.2f} ×  10 is linear")
    verdict("ResNet-152 adds to its page", (drawn - empty) / 1000, "at most", 300, "kB")


if __name__ == "__main__":
    main()
