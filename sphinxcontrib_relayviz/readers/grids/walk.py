"""Follows a kernel's statements in order, with the loops and conditions around each."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from ...indexing import Formula, Loop, variables_in
from ..common.objects import text, variable_name
from ..common.vendor import Launch, vendor
from ..tir.memory.access import statement_access
from ..tir.memory.buffers import Buffers
from ..tir.syntax import ir
from ..tir.syntax.threads import ScopeIds, scope_ids
from . import threads
from .addresses import Addresses
from .formulas import FormulaWriter, Unknown, known, plus
from .scalars import Scalars
from .touches import Context, Touches, is_own, is_variable

_CARRIED = "a variable that changes as a loop runs"
#: What each of a GPU's indices counts, in TIRx's words.
_SCOPES = {"blockIdx": "cta", "threadIdx": "thread"}


class Walk:
    """Reads the accesses of a function, and then perhaps those of its lowered form."""

    def __init__(self) -> None:
        self.write = FormulaWriter(self._loaded)
        self.addresses = Addresses(self.write)
        self.touches = Touches(self.write, self.addresses)
        self._scalars = Scalars()
        self._has_jumps = False

    def function(self, function: Any, *, is_lowered: bool = False) -> None:
        parameters = ir.parameters(function)
        self._storage = Buffers(parameters, function.body)
        self.addresses.enter(self._storage, is_lowered=is_lowered)
        self.addresses.vendor_layouts = vendor().layouts(function, self.write)
        for buffer in filter(ir.is_buffer, parameters):
            self.addresses.number(buffer)
        statements = list(ir.statements(function.body))
        self._has_jumps = any(map(ir.is_jump, statements))
        self._stores = Counter(ir.target(each) for each in statements if ir.kind(each) == "Store")
        self._statement(function.body, Context())

    def _statement(self, stmt: Any, context: Context) -> Context:
        """Returns the context of the statements that follow it."""
        # Up to TVM 0.19, each of these holds all that follows, too deep for recursion.
        while ir.kind(stmt) in ("LetStmt", "DeclBuffer", "Allocate", "AllocBuffer", "AssertStmt"):
            context = self._declaration(stmt, context)
            if not (body := ir.substatements(stmt)):
                return context
            stmt = body[0]
        match ir.kind(stmt):
            case "For":
                return self._for(stmt, context)
            case "While":
                self.touches.statement(stmt, context)
                return self._repeated(stmt.body, context.doubting("it is in a while loop"), context)
            case "IfThenElse":
                return self._branch(stmt, context)
            case "BlockRealize":
                self._block(stmt, context)
                return context
            case "AttrStmt" if ir.is_thread_launch(stmt):
                tag = text(stmt.node.thread_tag)
                self._statement(stmt.body, self._enter(stmt.node.var, 0, stmt.value, tag, context))
                return context
            case "SeqStmt" | "AttrStmt" | "BufferRealize":
                return self._sequence(stmt, context)
        self._leaf(stmt, context)
        return context.given("0") if ir.is_jump(stmt) else context

    def _sequence(self, whole: Any, context: Context) -> Context:
        if ir.kind(whole) == "SeqStmt" and (launch := vendor().launch(whole)):
            self._vendor_launch(launch, context)
            return context
        statements, outer = ir.substatements(whole), context
        if defined := _scope_ids_among(statements):
            context = self._launch(_scope_ids_among(ir.statements(whole)), defined, context)
        for each in statements:
            context = self._statement(each, context)
        return outer if defined else context._replace(loops=outer.loops)

    def _vendor_launch(self, launch: Launch, context: Context) -> None:
        for thread in launch.threads:
            context = self._enter(thread.variable, 0, thread.extent, thread.tag, context)
        self._statement(launch.body, context)

    def _declaration(self, stmt: Any, context: Context) -> Context:
        kind = ir.kind(stmt)
        if kind == "LetStmt":
            self.touches.expression(stmt.value, context)
            if self.addresses.buffers_behind(stmt.value):
                self.addresses.bind(stmt.var, stmt.value)
            self.write.bind(stmt.var, stmt.value)
            return self._named(stmt.var, context)
        if kind == "DeclBuffer":
            self.addresses.declare(stmt.buffer, getattr(stmt, "data", None))
        return context

    def _leaf(self, stmt: Any, context: Context) -> None:
        self.touches.statement(stmt, context)
        if ir.kind(stmt) == "Store" and self._is_only_pointer(ir.target(stmt)):
            self.addresses.hold(ir.target(stmt), stmt.value)
        elif ir.kind(stmt) == "Store" and (indices := self._constant_index(stmt)) is not None:
            key, value = self._storage.key(ir.target(stmt)), self.write.attempt(stmt.value)
            self._scalars.store(key, indices, value)
        elif self._scalars.values:
            changed = statement_access(stmt, self._storage).changed()
            self._scalars.forget(changed, "a variable that a call or an unknown index may change")

    def _is_only_pointer(self, buffer: Any) -> bool:
        return str(buffer.dtype) == "handle" and is_variable(buffer) and self._stores[buffer] == 1

    def _constant_index(self, access: Any) -> tuple[Formula, ...] | None:
        """The index, if it names one of a thread's own integers."""
        buffer, indices = ir.target(access), [ir.integer(each) for each in ir.indices(access)]
        is_index = is_own(buffer) and str(buffer.dtype).startswith(("int", "uint", "bool"))
        is_whole = is_index and self._storage.declared[self._storage.key(buffer)].same_as(buffer)
        return tuple(map(str, indices)) if is_whole and None not in indices else None

    def _loaded(self, load: Any) -> Formula:
        buffer = ir.target(load)
        name, indices = self._storage.names[buffer], self._constant_index(load)
        if indices is None:
            raise Unknown(f"the data in {name}")
        return known(self._scalars.get(self._storage.key(buffer), indices, name))

    def _for(self, loop: Any, context: Context) -> Context:
        self.touches.statement(loop, context)
        tag = "" if loop.thread_binding is None else text(loop.thread_binding.thread_tag)
        inner = self._enter(loop.loop_var, loop.min, loop.extent, tag, context)
        if vendor().is_shared_loop(loop):
            inner = self.touches.shared(inner, "cta")
        if (step := ir.loop_step(loop)) is not None:
            inner = inner.given(
                self._filled("(({} - {}) % {} == 0)", loop.loop_var, loop.min, step)
            )
        return self._repeated(loop.body, inner, context, is_serial=not tag)

    def _repeated(
        self, body: Any, inner: Context, outer: Context, is_serial: bool = True
    ) -> Context:
        """Read a loop's body. Returns the context after the loop."""
        if self._scalars.values:
            accesses = (statement_access(each, self._storage) for each in ir.statements(body))
            self._scalars.forget((key for each in accesses for key in each.changed()), _CARRIED)
        jumps = self._jumps(body) if is_serial else set()
        before = dict(self._scalars.values)
        early = "a loop may end early"
        self._statement(body, inner.doubting(early) if jumps - {"continue"} else inner)
        self._scalars.forget_changes(before, _CARRIED)
        return outer.doubting("the kernel may return early") if "return" in jumps else outer

    def _jumps(self, stmt: Any) -> set[str]:
        """Which of ``break``, ``continue`` and ``return`` it holds."""
        found = filter(ir.is_jump, ir.statements(stmt)) if self._has_jumps else ()
        names = (ir.called(e.value) if ir.kind(e) == "Evaluate" else ir.kind(e) for e in found)
        words = (
            "break" if e in vendor().breaks else e.lower().removesuffix("_loop") for e in names
        )
        return {word if word in ("break", "continue") else "return" for word in words}

    def _enter(self, variable: Any, start: Any, extent: Any, tag: str, context: Context) -> Context:
        """The context within a loop or a thread's launch."""
        loops = self.touches.loops
        first, count = self.write.attempt(start), self.write.attempt(extent)
        if isinstance(first, Unknown) or isinstance(count, Unknown):
            cause = first if isinstance(first, Unknown) else count
            self.write.values[variable] = Unknown(f"a loop whose bounds depend on {cause}")
            return context.doubting(f"a loop's bounds depend on {cause}")
        stop = plus(first, count)
        # An index bound again further in, as for a cooperative fetch, is the same index.
        same = [each for each in context.loops if "." in tag and loops[each].thread == tag]
        if same:
            self.write.values[variable] = f"v{same[0]}"
            return (
                context if loops[same[0]].stop == stop else context.given(f"(v{same[0]} < {stop})")
            )
        name = self._unused_name(variable_name(variable), context)
        context = self._within(Loop(name, first, stop, tag), context)
        self.write.values[variable] = own = f"v{context.loops[-1]}"
        if any(each.startswith("v") for each in variables_in(stop)):
            return context.given(f"({own} >= {first})").given(f"({own} < {stop})")
        return context

    def _within(self, loop: Loop, context: Context, scope: str = "") -> Context:
        number = self.touches.add_loop(loop)
        context = context.within(number)
        if scope := scope or _SCOPES.get(loop.thread.partition(".")[0], ""):
            self.touches.scopes[number] = scope
        if scope and loop.thread:
            launched = self._launched(context)
            self.write.threads = threads.thread_indices(launched)
            self.addresses.thread_axes = threads.layout_axes(launched)
        return context

    def _launched(self, context: Context) -> dict[str, tuple[Formula, Formula]]:
        loops = ((number, self.touches.loops[number]) for number in context.loops)
        return {loop.thread: (f"v{number}", loop.stop) for number, loop in loops if loop.thread}

    def _unused_name(self, wanted: str, context: Context) -> str:
        taken = {self.touches.loops[each].name for each in context.loops}
        names = (f"{wanted}_{count}" if count else wanted for count in range(len(taken) + 1))
        return next(name for name in names if name not in taken)

    def _named(self, variable: Any, context: Context, scope: str = "") -> Context:
        """Let the author fix or colour by a variable that follows from the threads' indices."""
        value = self.write.values[variable]
        if isinstance(value, Unknown) or not (name := variable_name(variable)):
            return context
        launched = {index for index, _ in self._launched(context).values()}
        if not (used := variables_in(value)) or not used <= launched:
            return context
        return self._within(Loop(self._unused_name(name, context), value=value), context, scope)

    def _launch(
        self, every: Sequence[ScopeIds], defined: Sequence[ScopeIds], context: Context
    ) -> Context:
        """The context with the ids ``defined`` here. Ids further in help to count the threads."""
        for tag, extent in threads.launch_extents(every, self.write).items():
            if tag not in self._launched(context):
                context = self._within(Loop(tag, stop=extent, thread=tag), context)
        launched = self._launched(context)
        sizes = (self.write.all(e.extents) for e in every if e.function == "cta_id_in_cluster")
        cluster = next(sizes, ())
        for ids in defined:
            for position, variable in enumerate(ids.variables):
                self.write.values[variable] = threads.id_value(ids, position, launched, cluster)
                context = self._named(variable, context, ids.scope)
        return context

    def _branch(self, stmt: Any, context: Context) -> Context:
        self.touches.statement(stmt, context)
        condition, before = self.write.attempt(stmt.condition), dict(self._scalars.values)
        taken, other = context.given(condition), context.unless(condition)
        after_taken = self._statement(stmt.then_case, taken)
        values, self._scalars.values = self._scalars.values, before
        after_other = other if stmt.else_case is None else self._statement(stmt.else_case, other)
        self._scalars.join(condition, values)
        if not self._jumps(stmt):
            return context
        if doubt := after_taken.doubt or after_other.doubt:
            return context.doubting(doubt)
        # What follows runs where one of the two branches comes to its end.
        ends = (each.conditions[len(context.conditions) :] for each in (after_taken, after_other))
        return context.given("(({}) or ({}))".format(*(" and ".join(e) or "1" for e in ends)))

    def _block(self, realize: Any, context: Context) -> None:
        block, axes = realize.block, ir.members(realize.block.iter_vars)
        self.touches.statement(realize, context)
        for axis, value in zip(axes, ir.members(realize.iter_values), strict=True):
            self.write.bind(axis.var, value)
        context = context.given(self.write.attempt(realize.predicate))
        for match in ir.members(block.match_buffers):
            self.addresses.match(match.buffer, match.source)
        if block.init is not None:
            first = context
            for axis in (each for each in axes if each.iter_type == ir.REDUCTION):
                first = first.given(self._filled("({} == {})", axis.var, axis.dom.min))
            self._statement(block.init, first)
        self._statement(block.body, context)

    def _filled(self, template: str, *exprs: Any) -> Formula | Unknown:
        try:
            return template.format(*self.write.all(exprs))
        except Unknown as unknown:
            return unknown


def _scope_ids_among(statements: Iterable[Any]) -> list[ScopeIds]:
    return [scope_ids(each) for each in statements if ir.kind(each) == "ScopeIdDefStmt"]
