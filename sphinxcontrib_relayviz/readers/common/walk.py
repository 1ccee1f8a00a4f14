"""What the Relay and Relax readers share: a walk over expressions that needs no recursion.

A visitor is a generator. It yields an expression, is sent the id of that expression's node, and
returns the id of its own. A leaf's visitor may be a plain method that returns the id.
"""

from collections import Counter
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator
from dataclasses import replace
from typing import Any, ClassVar, TypeVar

from ...graph import Function, Graph, Node, Type
from ...private.tvm import ffi, memory_identity
from .constants import content_number, tensor_type, tensor_value
from .effects import mark_effects
from .fusion import settle_scopes
from .objects import class_name, function_attributes, text, variable_name
from .operators import Operator
from .owners import roots, settle_owners
from .value_types import Types

Result = TypeVar("Result")
Visit = Generator[Any, int, Result]


class Walk:
    ir: ClassVar[str]

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.functions: list[Function] = []
        self.types = Types()
        self.identity, self.members, self.field = ffi().identity, ffi().members, ffi().field
        #: The function being read, and the one at the top of the module that holds it.
        self.current = self.top = 0
        #: The number of the dataflow block being read, and how many each function has had.
        self.block = 0
        self.blocks: Counter[int] = Counter()
        #: Fields for the nodes of expressions that are being visited, by Python's `id`.
        self.given: dict[int, dict[str, Any]] = {}
        #: Variables that are known to stand for a function, by identity.
        self.bound_functions: dict[int, int] = {}
        # Tables keyed by identity keep their objects alive, or an address could be used again.
        self._node_ids: dict[int, tuple[Any, int]] = {}
        self._literals: dict[int, tuple[Any, int]] = {}
        self._tensors: dict[Hashable, tuple[Any, int]] = {}
        self._operators: dict[int, Operator] = {}
        self._globals: dict[str, int] = {}
        self._visitors: dict[type, Callable[[Any], Visit[int] | int]] = {}

    def tvm_type(self, expr: Any) -> Any:
        raise NotImplementedError

    def is_expression(self, value: Any) -> bool:
        raise NotImplementedError

    def parameter_name(self, variable: Any) -> str:
        return variable_name(variable)

    def read(self, definitions: Iterable[tuple[str, Any]]) -> Graph:
        """Read named functions, or expressions that stand for a function of their variables."""
        distinct: dict[int, tuple[int, Any]] = {}
        for name, definition in definitions:
            identity = self.identity(definition)
            if identity not in distinct:
                distinct[identity] = len(self.functions), definition
                self.functions.append(Function(name))
            self._globals[name] = distinct[identity][0]
        for index, definition in distinct.values():
            # Each gets nodes of its own, even for a variable or constant that others use too.
            self._node_ids.clear()
            self._tensors.clear()
            self.current = self.top = index
            self.read_definition(definition, index)
        settle_owners(self.nodes, self.functions)
        settle_scopes(self.nodes, self.functions)
        mark_effects(self.nodes, self.functions)
        return Graph(self.ir, tuple(self.nodes), tuple(self.functions), self._entries())

    def read_definition(self, definition: Any, index: int) -> None:
        if class_name(definition) == "Function":
            self._run(self.read_function(definition, index))
        elif class_name(definition) in ("ExternFunc", "PrimFunc"):
            self.functions[index] = replace(self.functions[index], kind="extern")
        else:
            self._run(self._read_expression(definition, index))

    def add(self, kind: str, expr: Any, **fields: Any) -> int:
        if "type" not in fields:
            fields["type"] = self.type_of(expr)
        if given := self.given.pop(id(expr), None):
            fields |= given
        if self.block and kind != "constant":
            fields["dataflow_block"] = self.block
        self.nodes.append(Node(kind, self.current, **fields))
        return len(self.nodes) - 1

    def type_of(self, expr: Any) -> Type | None:
        return self.types.read(self.tvm_type(expr))

    def remember(self, expr: Any, node: int) -> int:
        self._node_ids[self.identity(expr)] = (expr, node)
        return node

    def forget(self, expr: Any) -> None:
        self._node_ids.pop(self.identity(expr), None)

    def each(self, expressions: Iterable[Any]) -> Visit[tuple[int, ...]]:
        nodes = []
        for expr in expressions:
            nodes.append((yield expr))
        return tuple(nodes)

    def operator(self, op: Any) -> Operator:
        identity = self.identity(op)  # Operators live as long as the process.
        if identity not in self._operators:
            self._operators[identity] = Operator(op)
        return self._operators[identity]

    def add_operator_call(self, call: Any, op: Any, inputs: tuple[int, ...], **fields: Any) -> int:
        operator = self.operator(op)
        attrs, defaults = operator.attributes(self.field(call, "attrs"))
        fields.setdefault("roles", operator.roles(len(inputs)))
        if operator.is_impure:
            fields["effect"] = "impure"
        return self.add(
            "op", call, op=operator.name, inputs=inputs, attrs=attrs, defaults=defaults, **fields
        )

    def unimported_call(
        self, call: Any, card: Node, operands: list[Any], **fields: Any
    ) -> Visit[int]:
        """The opaque call that our importers write for a node that TVM does not import."""
        inputs = yield from self.each(operands)
        for name in ("op", "attrs", "defaults", "roles", "type", "not_imported"):
            fields[name] = getattr(card, name)
        return self.add("op", call, inputs=inputs, **fields)

    def add_tensor(self, tensor: Any, declared: Type | None = None) -> int:
        value_type = declared or tensor_type(tensor)
        if value_type.shape != tuple(tensor.shape):  # A stand-in for data that a text left out.
            return self.add("constant", None, type=value_type)
        if (value := tensor_value(tensor)) is not None:
            return self.add("constant", None, type=value_type, value=value)
        # A tied weight is one node, however many constants hold it.
        key = (memory_identity(tensor), value_type)
        if key not in self._tensors:
            node = self.add("constant", None, type=value_type, content=content_number(tensor))
            self._tensors[key] = (tensor, node)
        return self._tensors[key][1]

    def spread(self, node: int) -> tuple[int, ...]:
        """The members of a tuple, or of a variable bound to one. Any other node stands alone."""
        found = self.nodes[node]
        while found.kind == "var":
            found = self.nodes[found.inputs[0]]
        return found.inputs if found.kind == "tuple" else (node,)

    def function_call(
        self, call: Any, target: Any, arguments: list[Any], **fields: Any
    ) -> Visit[int]:
        inputs = yield from self.each(arguments)
        callee = yield from self.function_of(target)
        if callee is not None:
            return self.add("call", call, inputs=inputs, callee=callee, **fields)
        roles = ("callee",) + ("",) * len(inputs)
        return self.add("call", call, inputs=((yield target), *inputs), roles=roles, **fields)

    def function_of(self, expr: Any, variable: Any = None) -> Visit[int | None]:
        """The function that `expr` is, if that is known before run time.

        A `variable` that is being bound to it stands for it from now on, also in its own body.
        """
        kind, identity = class_name(expr), self.identity(expr)
        is_new = kind == "Function" and identity not in self._literals
        if is_new:
            self._literals[identity] = (expr, len(self.functions))
            name = "" if variable is None else variable_name(variable)
            self.functions.append(Function(name, parent=self.current))
        if kind == "Function":
            index: int | None = self._literals[identity][1]
        elif kind == "GlobalVar":
            index = self._global(variable_name(expr))
        else:
            index = self.bound_functions.get(identity)
        if index is not None and variable is not None:
            self.bound_functions[self.identity(variable)] = index
        if index is not None and is_new:
            yield from self.read_function(expr, index)
        return index

    def visit_function(self, expr: Any) -> Visit[int]:
        return self.add("function", expr, callee=(yield from self.function_of(expr)))

    visit_globalvar = visit_function

    def visit_var(self, variable: Any) -> int:
        """Add a variable that has no node yet: a free one, or one that stands for a function."""
        name, callee = variable_name(variable), self.bound_functions.get(self.identity(variable))
        if callee is not None:
            return self.add("function", variable, name=name, callee=callee)
        self.nodes.append(Node("input", self.top, name=name, type=self.type_of(variable)))
        return len(self.nodes) - 1

    def visit_op(self, op: Any) -> int:
        return self.add("operator", op, label=text(op.name), type=None)

    def visit_tuple(self, expr: Any) -> Visit[int]:
        return self.add("tuple", expr, inputs=(yield from self.each(self.members(expr.fields))))

    def visit_tuplegetitem(self, expr: Any) -> Visit[int]:
        source = yield self.field(expr, "tuple_value")
        return self.add(
            "getitem", expr, inputs=(source,), attrs={"index": int(self.field(expr, "index"))}
        )

    def visit_if(self, expr: Any) -> Visit[int]:
        inputs, starts = [(yield expr.cond)], []
        for branch in (expr.true_branch, expr.false_branch):
            starts.append(len(self.nodes))
            inputs.append((yield branch))
        roles = ("if", "then", "else")
        return self.add("if", expr, inputs=tuple(inputs), roles=roles, branches=tuple(starts))

    def visit_unknown(self, expr: Any) -> Visit[int]:
        operands = list(self._operands(expr))
        inputs = yield from self.each(operand for _, operand in operands)
        roles = tuple(name for name, _ in operands)
        return self.add(class_name(expr).lower(), expr, inputs=inputs, roles=roles)

    def _operands(self, expr: Any) -> Iterator[tuple[str, Any]]:
        for name in ffi().field_names(expr):
            value = getattr(expr, name)
            for member in value if class_name(value) == "Array" else [value]:
                if self.is_expression(member):
                    yield name, member

    def read_function(self, function: Any, index: int) -> Visit[int]:
        outer = self.current, self.block
        self.current, self.block = index, 0
        params = tuple(
            self.remember(each, self.add("input", each, name=self.parameter_name(each)))
            for each in self.members(function.params)
        )
        result = yield function.body
        self.current, self.block = outer
        attrs = function_attributes(function)
        if self.ir == "relax" and not function.is_pure:
            attrs["pure"] = False
        self.functions[index] = replace(
            self.functions[index],
            kind="fused" if attrs.get("Primitive") else "function",
            params=params,
            result=result,
            composite=text(attrs.get("Composite", "")),
            backend=text(attrs.get("Compiler") or attrs.get("Codegen", "")),
            attrs=attrs,
        )
        if isinstance(inputs := attrs.get("num_input"), int):
            for param in params[inputs:]:
                self.nodes[param] = replace(self.nodes[param], kind="weight")
        return result

    def _read_expression(self, expr: Any, index: int) -> Visit[int]:
        result = yield expr
        free = [i for i, n in enumerate(self.nodes) if n.kind == "input" and n.function == index]
        self.functions[index] = replace(self.functions[index], params=tuple(free), result=result)
        return result

    def _global(self, name: str) -> int:
        if name not in self._globals:
            self._globals[name] = len(self.functions)
            self.functions.append(Function(name, kind="extern"))
        return self._globals[name]

    def _run(self, root: Visit[int]) -> None:
        stack: list[tuple[Any, Visit[int]]] = [(None, root)]
        answer: Any = None
        while stack:
            try:
                expr = stack[-1][1].send(answer)
            except StopIteration as finished:
                expr, answer = stack.pop()[0], finished.value
                if expr is not None:
                    self.remember(expr, answer)
                continue
            if known := self._node_ids.get(self.identity(expr)):
                answer = known[1]
            elif isinstance(visit := self._visitor(type(expr))(expr), int):
                answer = self.remember(expr, visit)
            else:
                stack.append((expr, visit))
                answer = None

    def _visitor(self, cls: type) -> Callable[[Any], Visit[int] | int]:
        if cls not in self._visitors:
            found = (getattr(self, f"visit_{base.__name__.lower()}", None) for base in cls.__mro__)
            self._visitors[cls] = next(filter(None, found), self.visit_unknown)
        return self._visitors[cls]

    def _entries(self) -> tuple[int, ...]:
        if "main" in self._globals:
            return (self._globals["main"],)
        found = roots(self.nodes, self.functions)
        # Such as the `_initialize_effect` that `export_tvm` adds.
        return tuple(each for each in found if self.functions[each].name[:1] != "_") or found
