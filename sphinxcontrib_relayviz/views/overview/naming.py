"""Names blocks after their weights: ``stage2_unit1_conv1_weight`` and its like give ``stage2``."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from ..graph.model import Vertex
from ..names import SEPARATORS, shared_start, stem

_TOKEN = re.compile(rf"\d+|[{SEPARATORS}]|[^\d{SEPARATORS}]+")
#: What importers, passes and authors call a weight that has no name of its own.
_GENERATED = re.compile(r"(p|v_?param_?|param_?|arg|x_?|_param_|const_?)\d+|w|weights?|kernel")


def weight_names(vertex: Vertex) -> list[str]:
    return [node.name for _, node in vertex.folded() if node.kind == "weight" and node.name]


def starts_with(name: str, prefix: str) -> bool:
    return name.startswith(prefix) and name[len(prefix) : len(prefix) + 1] in SEPARATORS


class Names:
    def __init__(self, vertices: Iterable[Vertex]) -> None:
        #: Matrices and kernels only: biases and norms are often named after something else.
        self._matrices: dict[Vertex, list[str]] = {}
        for vertex in vertices:
            if names := [
                node.name
                for _, node in vertex.folded()
                if node.kind == "weight"
                and node.name
                and (node.shape is None or sum(dim != 1 for dim in node.shape) > 1)
                and not _GENERATED.fullmatch(node.name)
            ]:
                self._matrices[vertex] = names
        everything = {name for names in self._matrices.values() for name in names}
        self._total = len(everything)
        #: How many of them start with each run of whole tokens.
        self._sharing = Counter(
            name[: token.end()] for name in everything for token in _TOKEN.finditer(name)
        )
        self._varying: dict[Vertex, set[int]] = {}

    def prefix(self, vertices: Iterable[Vertex]) -> str:
        return stem(self._of(vertices))

    def owns(self, vertices: Iterable[Vertex], prefix: str) -> bool:
        """Whether no other vertex has a weight with this prefix."""
        return self._count(prefix) == len(self._of(vertices))

    def name(self, vertices: Sequence[Vertex], exact: bool = False) -> str:
        """Unless ``exact``, words that differ between the blocks that it stands for are ``*``."""
        if not (names := self._of(vertices)):
            return ""
        name = stem(names) or (names[0] if len(names) == 1 else "")
        if len(names) > 1 and self._count(name) != len(names):
            name = self._alternatives(names) or name * (2 * self._count(name) < self._total)
        if exact:
            return name
        varying = self._varying.get(
            next(vertex for vertex in vertices if vertex in self._matrices), ()
        )
        return "".join("*" if i in varying else t for i, t in enumerate(_TOKEN.findall(name)))

    def _count(self, prefix: str) -> int:
        return sum(self._sharing[prefix + separator] for separator in SEPARATORS)

    def _alternatives(self, names: list[str]) -> str:
        """``block_6–11`` or ``attn.{q,k,v}``, if that names these weights and no others."""
        tokens = [_TOKEN.findall(name) for name in names]
        shared = shared_start(tokens)
        start = "".join(shared)
        words = list(dict.fromkeys("".join(each[len(shared) :][:1]) for each in tokens))
        if not start or sum(self._sharing[start + word] for word in words) != len(names):
            return ""
        if all(word.isdecimal() and len(word) < 10 for word in words):
            numbers = sorted(map(int, words))
            if numbers[-1] - numbers[0] < len(numbers):
                return f"{start}{numbers[0]}–{numbers[-1]}"
        return f"{start}{{{','.join(words)}}}" if len(words) <= 3 else ""

    def stand_for(self, vertices: Sequence[Vertex], twins: Sequence[Vertex]) -> None:
        """One picture will show both, so names must leave out the words in which they differ."""
        for vertex, twin in zip(vertices, twins, strict=True):
            if vertex in self._matrices and twin in self._matrices:
                ours, theirs = (_TOKEN.findall(self._matrices[c][0]) for c in (vertex, twin))
                self._varying.setdefault(vertex, set()).update(
                    index for index, token in enumerate(ours) if [token] != theirs[index:][:1]
                )

    def _of(self, vertices: Iterable[Vertex]) -> list[str]:
        return list(
            dict.fromkeys(name for vertex in vertices for name in self._matrices.get(vertex, ()))
        )
