"""A .pt2 file is data: it draws as its program does, and nothing in it runs."""

import json
import pickle
import zipfile
from pathlib import Path

import pytest
import torch

from sphinxcontrib_relayviz.errors import RelayvizError
from sphinxcontrib_relayviz.readers import read
from sphinxcontrib_relayviz.readers.files.load import load
from tests.importers.programs import export_function, exported, in_relax
from tests.importers.test_programs import export_stack
from tests.readers.cases import only

PROGRAM = "models/model.json"


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    """The entries of a saved program, and its graph."""
    file, program = tmp_path_factory.mktemp("saved") / "stack.pt2", export_stack()
    torch.export.save(program, file)
    with zipfile.ZipFile(file) as archive:
        entries = {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}
    return entries, read(program)


@pytest.fixture(autouse=True)
def nothing_runs(tmp_path, monkeypatch):
    """Whatever a test plants in a file would create `ran`."""
    monkeypatch.chdir(tmp_path)
    yield
    assert not Path("ran").exists()


def drawn(entries):
    with zipfile.ZipFile("changed.pt2", "w") as archive:
        for name, content in entries.items():
            archive.writestr(f"changed/{name}", content)
    return read(load("changed.pt2"))


def with_text(entries, old, new):
    assert old.encode() in entries[PROGRAM]
    return entries | {PROGRAM: entries[PROGRAM].replace(old.encode(), new.encode())}


def test_it_draws_as_its_program_does(stack):
    entries, graph = stack
    assert drawn(entries) == graph


def test_a_transformers_model_needs_none_of_its_classes():
    torch.export.save(exported("bert"), "bert.pt2")
    with zipfile.ZipFile("bert.pt2") as archive:
        entries = {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}
    graph = drawn(with_text(entries, "transformers.modeling_outputs.", "not_installed."))
    assert graph == read(in_relax("bert"))


def test_weights_in_the_older_form_of_one_pickle_are_typed_from_the_graph(stack):
    entries, _ = stack
    kept = {name: content for name, content in entries.items() if not name.startswith("data/")}
    graph = drawn(kept | {"data/weights/model.pt": b"never read"})
    assert only(graph, kind="weight", name="layers.2.weight").shape == (4, 4)


def test_keyword_inputs_and_buffers_that_change():
    class Counter(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("total", torch.zeros(3))

        def forward(self, *, target, device):
            self.total.add_(target["a"])
            return self.total * device

    inputs = {"target": {"a": torch.ones(3)}, "device": torch.ones(3)}
    program = torch.export.export(Counter(), (), inputs)
    torch.export.save(program, "counter.pt2")
    graph = read(load("counter.pt2"))
    assert graph == read(program) and graph.nodes[graph.functions[0].result].op == "relax.multiply"


def test_a_file_from_a_gpu_draws(stack):
    entries, graph = stack
    on_gpu = {
        name: content.replace(b'"type": "cpu", "index": null', b'"type": "cuda", "index": 0')
        for name, content in entries.items()
    }
    assert on_gpu[PROGRAM] != entries[PROGRAM] and drawn(on_gpu) == graph


def test_pickles_and_guards_are_left_alone(stack):
    class Planted:
        def __reduce__(self):
            return Path.touch, (Path("ran"),)

    entries, graph = stack
    pickled = [name for name in entries if "/weight_" in name or name.endswith(".pt")]
    config = "data/weights/model_weights_config.json"
    changed = entries | dict.fromkeys(pickled, pickle.dumps(Planted()))
    changed[config] = entries[config].replace(b'"use_pickle": false', b'"use_pickle": true')
    program = json.loads(entries[PROGRAM]) | {"guards_code": ["open('ran', 'w')"]}
    assert drawn(changed | {PROGRAM: json.dumps(program)}) == graph


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Symbol('", "open('ran', 'w') and Symbol('", "is no formula"),
        ("Symbol('", "Abs('open(chr(114), chr(119))') + Symbol('", "is no formula"),
        ('"name": "x"', "\"name\": \"x=open('ran', 'w')\"", "in place of a name"),
        ('"offset"', "\"a\\\", open('ran', 'w'), \\\"b\"", "in place of a name"),
        ('"offset"', '"layers.__class__.offset"', "in place of a name"),
    ],
)
def test_code_in_a_size_or_a_name_is_refused(stack, old, new, message):
    with pytest.raises(RelayvizError, match=f"changed.pt2 is refused, since .*{message}"):
        drawn(with_text(stack[0], old, new))


@pytest.mark.parametrize(
    ("target", "shown"),
    [
        ("torch.ops.vendor.blend.default", "vendor.blend"),
        ("torch.ops.aten.from_file.default", "aten.from_file"),
        ("torch.save", "torch.save"),
    ],
)
def test_an_operator_that_is_unknown_or_unsafe_is_a_card(stack, target, shown):
    graph = drawn(with_text(stack[0], "torch.ops.aten.add.Tensor", target))
    card = only(graph, op=shown)
    assert card.not_imported and card.shape == only(graph, kind="input").shape
    assert graph.nodes[card.inputs[1]].name == "offset"


def test_symbolic_formulas_and_subgraphs_are_read():
    def forward(x):
        y = torch.cat([x, x])[: x.shape[0] + 1]
        return torch.cond(y.sum() > 0, lambda v: v.sin(), lambda v: v.cos(), (y,))

    program = export_function(forward, 6, dynamic=True)
    torch.export.save(program, "choice.pt2")
    assert read(load("choice.pt2")) == read(program)


def test_other_content_gets_its_true_cause(stack):
    Path("text.pt2").write_text("version https://git-lfs.github.com/spec/v1\n", "utf-8")
    with pytest.raises(RelayvizError, match=r"text\.pt2 is not what torch\.export\.save writes"):
        load("text.pt2")
    torch.save({}, "state.pt2")
    with pytest.raises(RelayvizError, match=r"state\.pt2 holds no exported program"):
        load("state.pt2")
    with pytest.raises(RelayvizError, match=r"cannot load changed\.pt2: .*schema version"):
        drawn(with_text(stack[0], '"major": 8', '"major": 99'))
