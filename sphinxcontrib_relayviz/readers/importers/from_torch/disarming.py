"""Takes out of a saved program's JSON all that torch would import, evaluate or call on its word.

torch evaluates sizes with sympy, looks up any function of its own as an operator, imports the
classes of inputs and outputs, runs the saved guards, and writes names into Python source.
"""

import ast
import json
import re
from collections.abc import Iterator
from typing import Any

from ....private.torch_export import is_tensor_operator
from .foreign import as_foreign


class Unsafe(Exception):
    """The file holds something that `torch.export.save` does not write."""


#: Python's and torch's functions on sizes.
_ON_NUMBERS = re.compile(
    r"_operator\.(eq|ne|le|ge|lt|gt|neg|pos|mul|add|sub|floordiv|truediv|mod|pow|and_|or_|[lr]shift)"
    r"|_operator\.getitem|math\.(trunc|floor|ceil)|torch\._?sym_(not|int|float|ite|max|min|sqrt)"
)
#: The higher-order operators that only run the subgraphs that they are given.
_ON_GRAPHS = re.compile(
    r"torch\.ops\.higher_order\.(cond|while_loop|map_impl|scan|associative_scan|flex_attention"
    r"|wrap_with_set_grad_enabled|wrap_with_autocast|invoke_subgraph)"
)
_ON_TENSORS = re.compile(r"torch\.ops\.(aten|prims|torchvision|quantized_decomposed)\.(\w+)\.(\w+)")
_WITH_SIDE_EFFECTS = ("from_file", "_print")
#: What a size may be made of: sympy's classes, and torch's own.
_SIZE_FUNCTIONS = frozenset(
    """Symbol Integer Float Rational Add Mul Pow Max Min Abs Mod floor ceiling Piecewise
    Eq Ne Equality Unequality GreaterThan LessThan StrictGreaterThan StrictLessThan And Or Not
    FloorDiv ModularIndexing Where PythonMod CleanDiv CeilToInt FloorToInt CeilDiv LShift RShift
    PowByNatural FloatPow FloatTrueDiv IntTrueDiv IsNonOverlappingAndDenseIndicator TruncToFloat
    TruncToInt RoundToInt RoundDecimal ToFloat Identity OpaqueUnaryFn_sqrt
    BitwiseFn_bitwise_and BitwiseFn_bitwise_or ExprCondPair""".split()  # noqa: SIM905
)
_SIZE_NAME = re.compile(r"[a-z]{1,3}\d+|true|false|oo|int_oo")
_SIZE_TEXT = {"Symbol": re.compile(r"[a-z]{1,3}\d+"), "Float": re.compile(r"[-+.e\d]+")}
_SIZE_SYNTAX = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.operator, ast.unaryop, ast.cmpop, ast.Load)
#: The objects whose keys are the model's own names, and no fields.
_BY_NAME = re.compile(r"\w+_values|range_constraints|as_string_to_argument")
#: torch puts such a name in quotes, and follows its parts as attributes: so no `__class__`.
_DOTTED_NAME = r"(?!(.*\.)?__\w+__(\.|$))[^\\\"'\x00-\x1f]*"
_DOTTED_NAMES = ("parameter_name", "buffer_name", "tensor_constant_name", "user_input_name")


def output_names(program: Any) -> list[str]:
    """The keys, if `forward` returns a dict with one tensor for each."""
    _, spec = json.loads(program["graph_module"]["module_call_graph"][0]["signature"]["out_spec"])
    children = spec["children_spec"]
    try:
        keys = json.loads(spec["context"])
    except (TypeError, ValueError):  # That of a class with a format of its own.
        return []
    is_keyed = isinstance(keys, list) and all(isinstance(key, str) for key in keys)
    is_flat = all(child["type"] is None for child in children)
    return keys if is_keyed and is_flat and len(keys) == len(children) else []


def disarm(program: Any) -> None:
    """Change the program so that loading and decomposing it runs only torch's own operators."""
    module = program["graph_module"]
    program.update(guards_code=[], verifiers=["TRAINING"])
    module.update(metadata={}, treespec_namedtuple_fields={})
    _drop_objects(module)
    module["module_call_graph"] = [{"fqn": "", "signature": _flat_signature(module)}]
    _disarm_graph(module["graph"])
    for key, value in _fields(program):
        _check(key, value)


def _drop_objects(module: Any) -> None:
    """Leave out the inputs that are pickled objects. No operator that we run takes one."""
    graph, signature = module["graph"], module["signature"]
    graph["inputs"] = [each for each in graph["inputs"] if "as_custom_obj" not in each]
    signature["input_specs"] = [
        each for each in signature["input_specs"] if "custom_obj" not in each
    ]


def _flat_signature(module: Any) -> dict[str, Any]:
    """That of a function of plain arguments that returns a tuple, which needs no class."""
    signature = module["signature"]

    def node(kind: str | None, context: str | None, children: list[Any]) -> dict[str, Any]:
        return {"type": kind, "context": context, "children_spec": children}

    def flat(specs: list[Any], *kinds: str) -> dict[str, Any]:
        leaves = [node(None, None, []) for spec in specs if any(kind in spec for kind in kinds)]
        return node("builtins.tuple", "null", leaves)

    arguments = flat(signature["input_specs"], "user_input", "constant_input")
    inputs = node("builtins.tuple", "null", [arguments, node("builtins.dict", "[]", [])])
    outputs = flat(signature["output_specs"], "user_output", "loss_output")
    specs = {"in_spec": json.dumps([1, inputs]), "out_spec": json.dumps([1, outputs])}
    # Decomposing names the inputs after these.
    given = [
        each for each in signature["input_specs"] if each.keys() & {"user_input", "constant_input"}
    ]
    names = [
        next((name for key, name in _fields(each) if key in ("name", "as_name")), f"arg{position}")
        for position, each in enumerate(given)
    ]
    return {"inputs": [], "outputs": [], "forward_arg_names": names, **specs}


def _disarm_graph(graph: Any) -> None:
    for node in graph["nodes"]:
        node["metadata"] = {"nn_module_stack": str(node["metadata"].get("nn_module_stack", ""))}
        kinds = {key for key, _ in _fields(node["inputs"], into_graphs=False)}
        if not _is_harmless(node["target"]) or kinds & {"as_operator", "as_custom_obj"}:
            as_foreign(node, graph)
    for key, value in _fields(graph["nodes"], into_graphs=False):
        if key == "as_graph":
            _disarm_graph(value["graph"])
    if any(key == "as_graph" for key, _ in _fields([graph["inputs"], graph["outputs"]])):
        raise Unsafe("it has a graph as an input or an output")


def _is_harmless(target: str) -> bool:
    if found := _ON_TENSORS.fullmatch(target):
        return found[2] not in _WITH_SIDE_EFFECTS and is_tensor_operator(*found.groups())
    return bool(_ON_NUMBERS.fullmatch(target) or _ON_GRAPHS.fullmatch(target))


def _fields(data: Any, into_graphs: bool = True) -> Iterator[tuple[str, Any]]:
    """Each field's name and value, at any depth."""
    pending = [data]
    while pending:
        current = pending.pop()
        if isinstance(current, list):
            pending += current
        for key, value in current.items() if isinstance(current, dict) else ():
            yield key, value
            if _BY_NAME.fullmatch(key):
                pending += value.values()
            elif into_graphs or key != "as_graph":
                pending.append(value)


def _check(key: str, value: Any) -> None:
    if key in ("device", "as_device"):
        value.update(type="cpu", index=None)  # The file may come from a machine with a GPU.
    elif key == "expr_str":
        if not (isinstance(value, str) and _is_size(value)):
            raise Unsafe(f"its size {value!r:.80} is no formula")
    elif key in ("as_int", "min_val", "max_val", "as_bool"):
        if not isinstance(value, int | None):
            raise Unsafe(f"it has {value!r:.80} in place of a number")
    elif key in ("name", "as_name", *_DOTTED_NAMES) and value is not None:
        allowed = _DOTTED_NAME if key in _DOTTED_NAMES else r"\w*"
        if not (isinstance(value, str) and re.fullmatch(allowed, value)):
            raise Unsafe(f"it has {value!r:.80} in place of a name")


def _is_size(formula: str) -> bool:
    """Whether it is arithmetic on symbols and numbers, and nothing else."""

    def is_allowed(node: ast.AST) -> bool:
        if isinstance(node, ast.Call):
            name = node.func.id if isinstance(node.func, ast.Name) else ""
            arguments = [*node.args, *(each.value for each in node.keywords)]
            first = getattr(arguments[0], "value", None) if node.args else None
            if name in _SIZE_TEXT and isinstance(first, str) and _SIZE_TEXT[name].fullmatch(first):
                del arguments[0]
            return name in _SIZE_FUNCTIONS and all(map(is_allowed, arguments))
        if isinstance(node, ast.Name):
            return bool(_SIZE_NAME.fullmatch(node.id))
        if isinstance(node, ast.Constant):
            return isinstance(node.value, int | float)
        return isinstance(node, _SIZE_SYNTAX) and all(map(is_allowed, ast.iter_child_nodes(node)))

    try:
        return is_allowed(ast.parse(formula, mode="eval").body)
    except (SyntaxError, ValueError):
        return False
