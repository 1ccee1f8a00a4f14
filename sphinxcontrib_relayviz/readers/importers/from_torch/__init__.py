"""A `torch.export.ExportedProgram` as Relax, through the converters of TVM's importer."""

from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from ...common.modules import has_relay
from ..quiet import quietly
from ..sizes import ImportSettings
from .archive import read_archive
from .misreadings import is_better_whole
from .module import ModuleBuilder


def import_torch(program: Any, settings: ImportSettings) -> tuple[Any, dict[str, None]]:
    """The module, and the names of its weights. The program stays as it is."""
    return _imported(program, {}, _output_names(program.call_spec.out_spec), settings)


def import_archive(file: Path, settings: ImportSettings) -> tuple[Any, dict[str, None]]:
    """As `import_torch`, for a ``.pt2`` file."""
    with quietly():
        program, tensors, output_names = read_archive(file)
    return _imported(program, tensors, output_names, settings)


def _imported(
    program: Any, tensors: Mapping[str, Any], output_names: Sequence[str], settings: ImportSettings
) -> tuple[Any, dict[str, None]]:
    """``tensors`` takes the place of the program's own weights and constants."""
    with quietly():
        decomposed = _decomposed(program)
        stored = dict(chain(decomposed.state_dict.items(), decomposed.constants.items()))
        return ModuleBuilder(decomposed, stored | dict(tensors), settings.given()).build(
            output_names
        )


def _decomposed(program: Any) -> Any:
    """In the operators that this TVM's importer expects, as far as torch can bring it there."""
    # The importer of TVM 0.19 takes operators undecomposed, which an empty table asks for.
    for table in ({},) if has_relay() else (_decompositions(program), {}):
        try:
            return program.run_decompositions(table)
        except Exception:
            continue
    return program


def _decompositions(program: Any) -> Any:
    """torch's usual table, less the operators whose every call here is better drawn whole.

    That includes calls on complex numbers, such as `aten.stft`, for which TVM has no type.
    """
    import torch

    whole, decomposed = set[Any](), set[Any]()
    for node in (each for each in program.graph.nodes if hasattr(each.target, "overloadpacket")):
        examples = (each.meta.get("val") for each in (node, *node.all_input_nodes))
        is_complex = any(isinstance(each, torch.Tensor) and each.is_complex() for each in examples)
        (whole if is_complex or is_better_whole(node) else decomposed).add(node.target)
    table = torch.export.default_decompositions()
    for target in whole - decomposed:
        if target in table:
            del table[target]
    return table


def _output_names(spec: Any) -> list[str]:
    """The keys, if `forward` returns a dict with one tensor for each."""
    if not (spec and isinstance(spec.type, type) and issubclass(spec.type, dict)):
        return []
    children = spec.children() if hasattr(spec, "children") else spec.children_specs
    is_flat = all(each.is_leaf() for each in children)
    keys = list(spec.context)
    return keys if is_flat and all(isinstance(key, str) for key in keys) else []
