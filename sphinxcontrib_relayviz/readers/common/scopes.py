"""Which module of the model a node belongs to, by the names of weights and of importers' nodes."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from .objects import class_name, text

Scope = tuple[str, ...]

#: The ends of names that are a parameter's own, and no module's.
_PARAMETER = re.compile(
    r"(?:^|_)(weight(_[gv])?|kernel|bias|gamma|beta|alpha|(moving|running)_(mean|var)"
    r"|num_batches_tracked|q?_?scale|zero_point|[wb])\d*$"
)
#: A word with a number, such as `stage2`. Two of them in a row name two modules.
_COUNTED = re.compile(r"[a-z]+\d+")
#: A generated name, such as `param_12`, which names no module.
_NUMBERED = re.compile(r"_*[^\W_]+_\d+")
#: The prefix that torch.export gives to parameters, buffers and constants.
_TORCH_PREFIX = re.compile(r"^[pbc]_(?=.)")


def span_scope(span: Any) -> Scope:
    """The scope that an importer's span names. Empty for a span with a line, which is a file's."""
    if class_name(span) == "SequentialSpan":
        return next(filter(None, map(span_scope, span.spans)), ())
    if span is None or span.line or span.source_name is None:
        return ()
    return path_scope(text(span.source_name.name))


@lru_cache(maxsize=4096)
def path_scope(name: str) -> Scope:
    """The scope in a node's path: ``("layers", "0", "mlp")`` for ``/layers.0/mlp/MatMul``.

    A dotted name, such as ``layers.0.mlp``, gives the same.
    """
    if "/" not in name:
        return tuple(name.split(".")) if re.fullmatch(r"\w+(\.\w+)+", name) else ()
    scope: list[str] = []
    for step in name.split("/")[:-1]:
        words = [word for word in step.split(".") if word]
        # torch repeats a container's name in those of its members: `/layer1/layer1.0/conv`.
        repeated = next(
            (n for n in range(len(words) - 1, 0, -1) if scope[-n:] == words[:n]),
            0,
        )
        scope += words[repeated:]
    return tuple(scope)


def weight_scopes(names: Sequence[str]) -> dict[str, Scope]:
    """The module of each weight. The names come in the order in which they are first used."""
    scopes: dict[str, Scope] = {}
    flat = []
    for name in dict.fromkeys(names):
        if "::" in name:  # Generated, as `onnx::MatMul_812` is.
            continue
        if "/" in name:
            scopes[name] = path_scope(name)
        elif "." in name:
            scopes[name] = tuple(filter(None, name.split(".")[:-1]))
        else:
            flat.append(name)
    return scopes | _underscored_scopes(flat)


def _underscored_scopes(names: list[str]) -> dict[str, Scope]:
    """The scope of each weight whose name has only underscores, such as `layers_0_up_proj_weight`.

    An underscore may separate two modules or join the words of one. Only by comparing all the names
    can we tell which.
    """
    is_torch = 2 * sum(name.startswith("p_") for name in names) > len(names)
    paths: dict[str, Scope] = {}
    whole = set()
    for name in names:
        bare = _TORCH_PREFIX.sub("", name) if is_torch else name
        if not _NUMBERED.fullmatch(bare):
            paths[name] = tuple(filter(None, _PARAMETER.sub("", bare).split("_")))
        if not _PARAMETER.search(bare):
            whole.add(name)  # Such as `embeddings_cls_token`, whose last part is no module.
    modules = list(dict.fromkeys(filter(None, paths.values())))
    scopes = dict(_split(list(enumerate(modules)), 0, (), ())) if modules else {}
    return {
        name: scopes[path][: -1 if name in whole else None] for name, path in paths.items() if path
    }


def _split(
    paths: list[tuple[int, Scope]], depth: int, scope: Scope, pending: Scope
) -> Iterator[tuple[Scope, Scope]]:
    """Each path with its scope. A module ends where paths differ, and around an index.

    All of ``paths`` start with the same ``depth`` words. Those are the words of the finished
    modules in ``scope``, and then the ``pending`` words of a module that has not yet ended.
    """
    children: dict[str, list[tuple[int, Scope]]] = defaultdict(list)
    for rank, path in paths:
        if len(path) == depth:
            yield path, _closed(scope, pending)
        else:
            children[path[depth]].append((rank, path))
    are_leaves = all(len(path) <= depth + 1 for _, path in paths)
    # A module's weights are used together. `ln_1` and `ln_2`, with attention between, are two.
    is_whole = paths[-1][0] - paths[0][0] < len(paths) or not are_leaves
    parts = len(children) > 1 and is_whole
    # No module has a name as short as the `c` of `c_attn` and `c_proj`.
    kept = int(are_leaves and len(pending) > 1 and len(pending[-1]) == 1)
    for word, members in children.items():
        if word.isdigit() and is_whole and ("0" in children or not are_leaves or parts):
            outer = (*_closed(scope, pending), word)
            yield from _split(members, depth + 1, outer, ())
        elif parts or (pending and all(map(_COUNTED.fullmatch, (pending[-1], word)))):
            cut = len(pending) - kept
            outer = _closed(scope, pending[:cut])
            yield from _split(members, depth + 1, outer, (*pending[cut:], word))
        else:
            yield from _split(members, depth + 1, scope, (*pending, word))


def _closed(scope: Scope, words: Scope) -> Scope:
    return (*scope, "_".join(words)) if words else scope
