import os
import subprocess

import pytest

from tests.environments import NO_TVM, ROOT, python
from tests.readers import cases

test_tensors = cases.tests("readers.te.te_cases")
test_schedules = cases.tests("readers.te.te_schedule_cases", ["relay"])


def test_a_lone_tensor_is_not_taken_for_relax():
    # In TVM 0.27 a tensor is an instance of `relax.Expr`.
    code = (
        "from tvm import relax, te\n"
        "from sphinxcontrib_relayviz.readers import read\n"
        "print(read(te.placeholder((3,))).ir)\n"
    )
    assert subprocess.check_output([python("relax"), "-c", code], cwd=ROOT, text=True) == "te\n"


@pytest.mark.parametrize("environment", ["relay", "relax"])
def test_every_run_gives_the_same_graphs_in_silence(environment):
    code = (
        "from sphinxcontrib_relayviz.readers import read\n"
        "from tests.readers.te import te_programs\n"
        "for value in te_programs.samples(): print(ascii(read(value)))\n"
    )
    first, second = (
        subprocess.run(
            [python(environment), "-c", code],
            cwd=ROOT,
            env={**os.environ, "PYTHONHASHSEED": seed},
            capture_output=True,
            text=True,
        )
        for seed in "12"
    )
    assert (first.returncode, first.stderr) == (0, "")
    assert "blockIdx.x" in first.stdout and "0x" not in first.stdout
    assert first.stdout == second.stdout


def test_other_values_are_refused_without_tvm():
    code = (
        "from sphinxcontrib_relayviz.readers.te import reader as te\n"
        "from sphinxcontrib_relayviz.readers.tir import reader as tir\n"
        "values = None, [], [1], 'text', type('Tensor', (), {})(), type('PrimFunc', (), {})()\n"
        "assert not any(reader.accepts(value) for reader in (te, tir) for value in values)\n"
    )
    subprocess.run([NO_TVM, "-c", code], cwd=ROOT, check=True)
