"""How costs are written: rounded on cards and under pictures, exactly in the details."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from ..wording import some
from .amount import ZERO, Amount
from .formula import Coefficient, Size, at_one, symbols_in, terms_of
from .memory import MemoryUse
from .program import Cost

Unit = Callable[[Coefficient], str]

_PREFIXES = ("", "k", "M", "G", "T", "P", "E")
_POWERS = {2: "²", 3: "³"}
_MOST_CAUSES = 4


def rounded(number: Coefficient) -> str:
    """To three digits: ``11.7 M``."""
    value = float(f"{float(number):.3g}")
    steps = min((len(f"{abs(value):.0f}") - 1) // 3, len(_PREFIXES) - 1)
    return f"{value / 1000**steps:g} {_PREFIXES[steps]}".rstrip()


def rounded_bytes(number: Coefficient) -> str:
    digits, _, prefix = rounded(number).partition(" ")
    return f"{digits} {prefix}B"


def rounded_pair(old: int, new: int) -> str:
    """``1.8 → 0.9 G``: with the larger one's prefix, unless that would hide either."""
    if rounded(old) == rounded(new):
        return f"{old:,} → {new:,}"
    prefix = rounded(max(old, new)).partition(" ")[2]
    if min(old, new) * 100 < max(old, new):
        return f"{rounded(old)} → {rounded(new)}"
    unit = 1000 ** _PREFIXES.index(prefix)
    return f"{old / unit:.3g} → {new / unit:.3g} {prefix}".rstrip()


def exact(number: Coefficient) -> str:
    return f"{int(number):,}" if number == int(number) else f"{float(number):,}"


def size_text(size: Size, unit: Unit) -> str:
    """Such as ``7.5 G × seq_len + 525 M``."""
    terms = []
    for factors, coefficient in terms_of(size):
        powers = [f + _POWERS.get(n, f"^{n}" * (n > 1)) for f, n in Counter(factors).items()]
        number = unit(coefficient)
        terms.append(" × ".join([number] * (number != "1" or not powers) + powers))
    return " + ".join(terms).replace("+ -", "− ")


def amount_text(amount: Amount, unit: Unit = rounded) -> str:
    least = size_text(amount.least, unit)
    if amount.most is None:
        return f"at least {least}"
    most = size_text(amount.most, unit)
    if amount.least == amount.most:
        return least
    return f"{least} to {most}" if amount.least else f"up to {most}"


def guess_note(*amounts: Amount) -> str:
    """What follows a number that rests on a guess. Empty if none of these does."""
    return " (guessed)" if any(each.is_guessed for each in amounts) else ""


def brief(cost: Cost) -> str:
    """The line of costs on a card. It leaves out what is zero, or is not known at all."""
    parts = (
        (cost.params, rounded, " params"),
        (cost.macs, rounded, " MACs"),
        (cost.bytes, rounded_bytes, ""),
    )
    return ", ".join(
        amount_text(amount, unit).replace("at least", "≥") + noun
        for amount, unit, noun in parts
        if amount.least or amount.most
    )


def totals(cost: Cost, memory: MemoryUse | None) -> str:
    parts = [f"{amount_text(cost.macs)} multiply-adds"]
    if cost.params != ZERO:
        size = amount_text(cost.param_bytes, rounded_bytes)
        doubt = ", guessed" if cost.params.is_guessed else ""
        parts.insert(0, f"{amount_text(cost.params)} parameters ({size}{doubt})")
    sentences = [", ".join(parts)]
    if cost.params.is_guessed:
        sentences.append("Neither params nor num_input says which parameters are weights")
    sentences += _memory_totals(memory) if memory else ()
    if causes := cost.macs.causes:
        sentences.append(f"The multiply-adds depend on {_listed(causes)}")
    if memory and (others := tuple(each for each in memory.peak.causes if each not in causes)):
        sentences.append(f"The peak depends on {_listed(others)}")
    text = ". ".join(sentences)
    return f"{text[0].upper()}{text[1:]}."


def memory_totals(memory: MemoryUse) -> str:
    """The sentences of ``totals`` that are about memory."""
    sentences = list(_memory_totals(memory))
    if memory.peak.causes:
        sentences.append(f"The peak depends on {_listed(memory.peak.causes)}")
    return "".join(f"{sentence}. " for sentence in sentences).strip()


def _memory_totals(memory: MemoryUse) -> Iterator[str]:
    if memory.peak.least or memory.peak.most:
        peak = amount_text(memory.peak, rounded_bytes)
        yield f"Peak of live intermediate tensors, in program order: {peak}"
    if memory.storage != ZERO:
        yield f"Storage allocated: {amount_text(memory.storage, rounded_bytes)}"


def moved(old: tuple[Cost, MemoryUse | None], new: tuple[Cost, MemoryUse | None]) -> list[str]:
    """The costs that differ between two steps, each as "before → after"."""
    rows: list[tuple[str, Amount, Amount, Unit]] = [
        ("parameters", old[0].params, new[0].params, rounded),
        ("of parameters", old[0].param_bytes, new[0].param_bytes, rounded_bytes),
        ("multiply-adds", old[0].macs, new[0].macs, rounded),
    ]
    if (before := old[1]) and (after := new[1]):
        rows.insert(0, ("kernels", before.kernels, after.kernels, exact))
        rows.append(("between kernels", before.between, after.between, rounded_bytes))
        rows.append(("at the peak", before.peak, after.peak, rounded_bytes))
        rows.append(("allocated", before.storage, after.storage, rounded_bytes))
    parts = []
    for noun, was, now, unit in rows:
        if was[:2] != now[:2]:
            if amount_text(was, unit) == amount_text(now, unit):  # Rounding would hide it.
                unit = exact if unit is rounded else _exact_bytes
            start = "" if was == ZERO and noun == "allocated" else f"{amount_text(was, unit)} → "
            parts.append(f"{start}{amount_text(now, unit)} {noun}{guess_note(was, now)}")
    return parts


def facts_in_all(cost: Cost, whole: Cost, instances: int) -> Iterator[tuple[str, str]]:
    """The rows that follow ``facts`` for a card in a repeat. ``cost`` is of all its instances."""
    for name, text in facts(cost, whole):
        if name in ("parameters", "multiply-adds"):
            yield f"{name} in all {instances:,}", text


def facts(cost: Cost, whole: Cost) -> Iterator[tuple[str, str]]:
    """The rows of a card's details."""
    rows = (
        ("parameters", cost.params, whole.params, exact),
        ("parameter bytes", cost.param_bytes, ZERO, exact),
        ("multiply-adds", cost.macs, whole.macs, exact),
        ("result bytes", cost.bytes, whole.bytes, exact),
    )
    for name, amount, of, unit in rows:
        if amount.least or amount.most or (name == "multiply-adds" and amount.causes):
            text = amount_text(amount, unit)
            if part := share_text(amount, of):
                text += f" ({part}{share_terms([amount], of)})"
            yield name, f"{text}, because of {_listed(amount.causes)}" if amount.causes else text


def share(amount: Amount, whole: Amount) -> float:
    """The fraction that an amount is of all that is counted, with every symbol taken as 1."""
    return at_one(amount.least) / of if (of := at_one(whole.least)) > 0 else 0


def share_text(amount: Amount, whole: Amount) -> str:
    return percentage(part) if (part := share(amount, whole)) <= 1 else ""


def percentage(part: float) -> str:
    """Empty for nothing."""
    if part <= 0:
        return ""
    return "<0.1%" if part < 0.001 else f"{part:.1%}".replace(".0%", "%")


def share_terms(amounts: Iterable[Amount], whole: Amount) -> str:
    """What must follow their shares for those to be true: `` of those counted at n = 1``."""
    are_fixed = all(_is_proportional(each.least, whole.least) for each in amounts)
    counted = " of those counted" if whole.least != whole.most or whole.is_guessed else ""
    return counted if are_fixed else counted + assumed_sizes(whole)


def assumed_sizes(whole: Amount) -> str:
    return (
        f" at {', '.join(f'{name} = 1' for name in names)}"
        if (names := symbols_in(whole.least))
        else ""
    )


def _is_proportional(size: Size, other: Size) -> bool:
    return size * at_one(other) == other * at_one(size)


def _exact_bytes(number: Coefficient) -> str:
    return f"{exact(number)} B"


def _listed(causes: tuple[str, ...]) -> str:
    return some(causes, _MOST_CAUSES, "; ")
