"""Relax saved by TVM, in the format of each FFI. test_files.py runs this."""

from pathlib import Path

import tvm

from sphinxcontrib_relayviz.readers import read
from sphinxcontrib_relayviz.readers.files import load as files
from tests.readers.relax.relax_cases import exported


def case_saved_json():
    module = exported()[0]
    Path("model.json").write_text(tvm.ir.save_json(module), "utf-8-sig")
    assert read(files.load("model.json")) == read(module)
