"""The author's own numbers, as the option ``metrics`` gives them."""

from collections.abc import Mapping
from math import isfinite
from typing import Any

from ...errors import RelayvizError
from .objects import class_name

_FORM = 'such as {"time (µs)": {"matmul": 12.5}}'
#: Sums of larger numbers could overflow.
_LARGEST = 1e100


def checked_metrics(value: Any) -> dict[str, dict[str, float]]:
    """The value of the option as plain data. Raises RelayvizError if it has another form."""
    if not isinstance(value, Mapping):
        raise _refusal(f"it takes a dict of metrics by name, {_FORM}, not {class_name(value)}")
    metrics = {}
    for name, numbers in value.items():
        if not isinstance(name, str) or not name.strip():
            raise _refusal(f"a metric's name must be text, not {name!r}")
        if not isinstance(numbers, Mapping):
            raise _refusal(f"{name!r} must name a dict of numbers, {_FORM}")
        # An option's spaces are made single too, and `color-by` must find the name.
        metrics[" ".join(name.split())] = {
            _key(name, key): _number(name, key, number) for key, number in numbers.items()
        }
    return metrics


def _key(name: str, key: Any) -> str:
    if not isinstance(key, str):
        raise _refusal(f"the keys of {name!r} must be names or selectors, not {class_name(key)}")
    return str(key)


def _number(name: str, key: str, number: Any) -> float:
    """NumPy's and torch's scalars are numbers too."""
    try:
        if not isinstance(number, str | bytes) and isfinite(float(number)):
            if abs(float(number)) > _LARGEST:
                raise _refusal(f"{name!r} of {key!r} is beyond ±{_LARGEST:g}: use a larger unit")
            return float(number)
    except (TypeError, ValueError, OverflowError):
        pass
    given = repr(number) if isinstance(number, float) else class_name(number)
    raise _refusal(f"{name!r} of {key!r} must be a finite number, not {given}")


def _refusal(cause: str) -> RelayvizError:
    return RelayvizError(cause, option="metrics")
