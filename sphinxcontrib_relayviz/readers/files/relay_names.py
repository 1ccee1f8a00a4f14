"""Importers' names, which TVM prints but does not parse.

Those of variables, such as `%conv1.weight` and `%input:0`, and those of the source model's nodes,
which are in comments: `/* span=/stem/Conv:0:0 */`.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ..common.objects import class_name, variable_name
from .relay_tokens import code_of, substitute

#: With its type after it, a name can be told from what follows whatever it holds.
_TYPED = re.compile(r"%((?:[^%\n,:]|[,:](?! ))+?)\s*(?:\{virtual_device=|: )")
_NAME = r"(?:[^\s%,():=;{}]|:(?=\d)|::)+"
_BOUND = re.compile(rf"\b(?:let|free_var)\s+%({_NAME})")
_PARAMETERS = re.compile(r"(?:\bfn|\bdef\s+@[^\s(]+)\s*(?:\[[^\]]*\]\s*)?\(([^{]*)")
_UNTYPED = re.compile(rf"%({_NAME})\s*[,)]")
_GLOBAL = re.compile(r"(?<!\w)@([^\s%,()\[\];}]+)")
_KEYWORDS = "def|else|extern|False|fn|free_var|if|let|match|meta|ref|ref_read|ref_write|True|type"
_PLAIN = re.compile(rf"(?!(?:{_KEYWORDS})$)[A-Za-z_]\w*|\d+", re.ASCII)
_STAND_IN = "relayviz_name_"
#: A printed call is a line of its own.
_CALL_WITH_ORIGIN = re.compile(
    r"(?m)^( *(?:%\d+ = |let %[^=\n]*(?:/\* ty=[^*\n]*\*/ )?= )?)"
    r"((?!ref_|ref\b)[a-z][\w.]*\(.*\) /\* (?:ty=[^*\n]* )?span=([^*\n]*):0:0 \*/)(?=;?$)"
)
_MARK = "annotation.compiler_begin"


def with_marked_origins(text: str) -> tuple[str, list[str]]:
    """The text with a numbered annotation around each call that has a span, and their names."""
    origins: list[str] = []

    def marked(found: re.Match[str]) -> str:
        origins.append(found[3])
        number = f'compiler="{_STAND_IN}{len(origins) - 1}"'
        return (
            f'{found[1]}{_MARK}({found[2]}, {number}, attrs_type_key="relay.attrs.CompilerAttrs")'
        )

    return _CALL_WITH_ORIGIN.sub(marked, text), origins


def with_plain_names(text: str) -> tuple[str, dict[str, str]]:
    """The text with a stand-in for each such name, and the name that each stands for."""
    code = code_of(text)
    local = {*_TYPED.findall(code), *_BOUND.findall(code)}
    local.update(name for header in _PARAMETERS.findall(code) for name in _UNTYPED.findall(header))
    written = {f"%{name}" for name in local} | {f"@{name}" for name in _GLOBAL.findall(code)}
    odd = sorted(name for name in written if not _PLAIN.fullmatch(name[1:]))
    if not odd:
        return text, {}
    stand_ins = {name: f"{_STAND_IN}{number}_" for number, name in enumerate(odd)}
    lengths = sorted({len(name) for name in odd}, reverse=True)

    def replaced(found: re.Match[str]) -> str:
        """The longest name wins: `%x.0` is a member of `%x` only if nothing is named `x.0`."""
        rest = found[0]
        for length in lengths:
            if rest[:length] in stand_ins and not re.match(r"\w", rest[length:]):
                return (
                    rest[0] + stand_ins[rest[:length]] + text[found.start() + length : found.end()]
                )
        return text[found.start() : found.end()]

    renamed = substitute(r"[%@](?:[^%@\n]|(?<=\w)@)*", replaced, text)
    return renamed, {stand_in: name[1:] for name, stand_in in stand_ins.items()}


def respelled(message: str, names: Mapping[str, str]) -> str:
    return re.sub(rf"{_STAND_IN}\d+_", lambda found: names.get(found[0], found[0]), message)


def with_real_names(module: Any, names: Mapping[str, str], origins: Sequence[str]) -> Any:
    """Undo `with_plain_names`, and turn the marks of `with_marked_origins` into spans."""
    from tvm import ir, relay

    class Renamer(relay.ExprMutator):  # type: ignore[misc]
        def visit_var(self, variable: Any) -> Any:
            name = names.get(variable_name(variable))
            return relay.Var(name, variable.type_annotation, variable.span) if name else variable

        def visit_global_var(self, variable: Any) -> Any:
            name = names.get(variable_name(variable))
            return relay.GlobalVar(name) if name else variable

        def visit_call(self, call: Any) -> Any:
            is_annotation = class_name(call.op) == "Op" and call.op.name == _MARK
            if not (is_annotation and call.attrs.compiler.startswith(_STAND_IN)):
                return super().visit_call(call)
            inner = self.visit(call.args[0])
            origin = ir.SourceName(origins[int(call.attrs.compiler.removeprefix(_STAND_IN))])
            span = ir.Span(origin, 0, 0, 0, 0)
            return relay.Call(inner.op, inner.args, inner.attrs, inner.type_args, span)

    renamer = Renamer()
    for function in module.functions.values():
        relay.analysis.post_order_visit(function, renamer.visit)  # So that it need not recurse.
    for name, function in list(module.functions.items()):
        del module[name]  # In place, so that the module keeps its source for type errors.
        module[renamer.visit(name)] = renamer.visit(function)
    return module
