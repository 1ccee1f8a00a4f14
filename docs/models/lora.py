from itertools import permutations

from sphinxcontrib_relayviz import register_idiom


def find_lora(result):
    """x·W + x·A·B"""
    for base, up in permutations(result.operands, 2):
        if base.op == up.op == "matmul" and len(base.data) == len(up.data) == 1:
            (down,) = up.data
            if down.op == "matmul" and down.data == base.data:
                return base.data
    return None


def rank(result):
    return f"rank {min(product.data[0].shape[-1] for product in result.operands)}"


register_idiom("LoRA linear", find_lora, ends_with="add", note=rank, family="linear")
