"""Build pages with Kokoro and Piper, which TVM imports in part, beside a one-operator page.

    python -m benchmarks.imported [--runs N]

Each build is cold. The two ONNX files, 390 MB in all, are downloaded from Hugging Face.
"""

import argparse
import re
import subprocess
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.models import IN_RELAX, ONE_RELAX, RELAX, ROOT
from benchmarks.sites import OURS, Site, directive, verdict

FILES = {
    "Kokoro": ("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx"),
    "Piper": ("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"),
}
_DOWNLOAD = "import huggingface_hub, sys; print(huggingface_hub.hf_hub_download(*sys.argv[1:]))"
_PEAK = """
import resource, sys
from sphinxcontrib_relayviz.readers import read
from sphinxcontrib_relayviz.readers.files.load import load
read(load(sys.argv[1]))
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(peak / (2**20 if sys.platform == "darwin" else 2**10))
"""


def run(python: Path, code: str, *arguments: str) -> str:
    return subprocess.check_output([python, "-c", code, *arguments], text=True).strip()


def site_for(folder: Path, conf: str, file: str) -> Site:
    site = Site(folder, conf, [".. relay-graph:: model.onnx\n"], warns="Not imported by TVM")
    (site.source / "model.onnx").symlink_to(file)
    return site


def picture_size(site: Site) -> tuple[int, int]:
    """That of the page's first picture, in pixels."""
    page = (site.output / "p0.html").read_text("utf-8")
    found = re.search(r'<svg[^>]*rv-picture[^>]*viewBox="0 0 ([\d.]+) ([\d.]+)"', page)
    return round(float(found[1])), round(float(found[2]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=3)
    runs = parser.parse_args().runs
    with_hub = ROOT / ".venv/torch/bin/python"
    files = {model: run(with_hub, _DOWNLOAD, *source) for model, source in FILES.items()}
    with TemporaryDirectory() as name:
        sites = {"one operator": Site(Path(name, "one"), IN_RELAX, [directive(ONE_RELAX)])}
        for model, file in files.items():
            sites[model] = site_for(Path(name, model), IN_RELAX, file)
        sites["Piper in Relay"] = site_for(Path(name, "relay"), OURS, files["Piper"])
        rounds = [{case: site.cold() for case, site in sites.items()} for _ in range(runs)]
        sizes = {model: picture_size(sites[model]) for model in files}
    seconds = {case: median(each[case].seconds for each in rounds) for case in sites}
    for case, figure in seconds.items():
        print(f"{case:28}{figure:8.2f} s")
    print()
    for model, file in files.items():
        verdict(f"{model} / one operator", seconds[model] / seconds["one operator"], "at most", 5)
        verdict("  its first picture's width", sizes[model][0], "at most", 800, "px")
        verdict("  its first picture's height", sizes[model][1], "at most", 1600, "px")
        megabytes = float(run(RELAX, _PEAK, file)) + rounds[0][model].megabytes
        verdict("  the peaks of its import and of Sphinx", megabytes, "at most", 1024, "MB")


if __name__ == "__main__":
    main()
