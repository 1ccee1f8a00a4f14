"""Reads a ``.pt2`` file without running anything that it holds.

`torch.export.load` unpickles the weights and the sample inputs. We read the graph, which is JSON,
make that harmless, and give it to torch with tensors that have no data.
"""

import json
import re
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ....private.torch_export import deserialize_program, dtype_of
from ...common.faults import SourceError, cause
from .disarming import Unsafe, disarm, output_names
from .module import is_saved

#: The program's place in the archives of torch 2.8 and later, and in those before.
_PROGRAM = re.compile(r"(.*/)?(?:models/([^/]+)|serialized_exported_program)\.json")
#: A larger constant is drawn as a weight. A zip entry can unpack to a thousand times its size.
_MOST_CONSTANT_BYTES = 2**26
_MOST_JSON_BYTES = 2**29
_STORED_KINDS = ("parameter", "buffer", "tensor_constant")


def read_archive(file: Path) -> tuple[Any, dict[str, Any], list[str]]:
    """The program, its stored tensors by name, and the keys of its outputs.

    Of those tensors, only constants have data. The others are on the meta device.
    """
    import torch

    with file.open("rb") as opened:
        try:
            with zipfile.ZipFile(opened) as archive:
                return _read(archive)
        except zipfile.BadZipFile as error:
            raise SourceError(
                f"{file.name} is not what torch.export.save writes: {error}"
            ) from None
        except Unsafe as error:
            raise SourceError(f"{file.name} is refused, since {error}") from None
        except _NoProgram:
            raise SourceError(
                f"{file.name} holds no exported program: it is not what torch.export.save writes"
            ) from None
        except Exception as error:
            # torch wraps the cause in the text of the whole node.
            first = error.__cause__ or error
            reason = f"it lacks {first}" if isinstance(first, KeyError) else cause(first)
            raise SourceError(
                f"torch {torch.__version__} cannot load {file.name}: {reason}"
            ) from None


class _NoProgram(Exception):
    pass


def _read(archive: zipfile.ZipFile) -> tuple[Any, dict[str, Any], list[str]]:
    found = [match for name in archive.namelist() if (match := _PROGRAM.fullmatch(name))]
    if not found:
        raise _NoProgram
    entry = next((each for each in found if each[2] == "model"), found[0])
    root, model = entry[1] or "", entry[2]

    def document(name: str) -> Any:
        if archive.getinfo(name).file_size > _MOST_JSON_BYTES:
            raise Unsafe(f"its {name} is larger than {_MOST_JSON_BYTES >> 20} MB")
        return json.loads(archive.read(name))

    def data(payload: dict[str, Any]) -> bytes | None:
        name = f"{root}data/{payload['folder']}/{payload['path_name']}"
        is_small = 0 < archive.getinfo(name).file_size <= _MOST_CONSTANT_BYTES
        return archive.read(name) if is_small else None

    payloads: dict[str, Any] = {}
    for folder in ("weights", "constants"):
        name = f"{root}data/{folder}/{model}_{folder}_config.json"
        if name in archive.namelist():
            config = document(name)["config"]
            payloads |= {key: each | {"folder": folder} for key, each in config.items()}
    program = document(entry[0])
    names = output_names(program)
    disarm(program)
    tensors = dict(_stored_tensors(program["graph_module"], payloads, data))
    return deserialize_program(program, tensors), tensors, names


def _stored_tensors(
    module: Any, payloads: dict[str, Any], data: Callable[[Any], bytes | None]
) -> Iterator[tuple[str, Any]]:
    """Tied weights share their storage, as they do in the file."""
    import torch

    storages: dict[object, Any] = {}
    for spec in module["signature"]["input_specs"]:
        ((kind, fields),) = spec.items()
        if kind not in _STORED_KINDS:
            continue
        name = fields[f"{kind}_name"]
        payload = payloads.get(name)
        is_raw = payload is not None and not payload["use_pickle"]
        meta = (
            payload["tensor_meta"]
            if payload and is_raw
            else module["graph"]["tensor_values"][fields["arg"]["name"]]
        )
        dtype = dtype_of(meta["dtype"])
        sizes, strides = ([each["as_int"] for each in meta[key]] for key in ("sizes", "strides"))
        offset = meta["storage_offset"]["as_int"]
        is_constant = kind != "parameter" and not is_saved(fields.get("persistent"), sizes)
        if is_raw and is_constant and (raw := data(payload)):
            storage = torch.frombuffer(bytearray(raw), dtype=dtype)
        else:
            place = (payload["folder"], payload["path_name"], dtype) if payload else name
            storage = storages.setdefault(place, torch.empty(0, dtype=dtype, device="meta"))
        tensor = storage.as_strided(sizes, strides, offset)
        yield name, torch.nn.Parameter(tensor, False) if kind == "parameter" else tensor
