"""Reads the equation of an einsum, and compares its indices with those of a matrix product."""


def einsum_indices(equation: str) -> tuple[list[str], str]:
    """The letters of each operand of an einsum, and those of its result. ``...`` becomes ``.``."""
    operands, arrow, kept = equation.replace(" ", "").replace("...", ".").partition("->")
    if not arrow:
        once = sorted(each for each in operands if each.isalpha() and operands.count(each) == 1)
        kept = "".join([".", *once] if "." in operands else once)
    return operands.split(","), kept


def is_matmul(equation: str) -> bool:
    """Whether it is ``bik,bkj->bij``, with any number of axes of each sort, in any order.

    A transpose, an outer product, a trace and a sum over an axis of one operand are not.
    """
    operands, kept = einsum_indices(equation)
    if len(operands) != 2 or any(len(set(each)) < len(each) for each in (*operands, kept)):
        return False
    left, right = map(set, operands)
    summed = (left | right) - set(kept)
    return bool(summed) and summed <= left & right
