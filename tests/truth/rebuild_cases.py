"""A random program, rebuilt from what its `ops` picture and details show, is the same program."""

import ast
import random
import re
from functools import reduce

import tvm
from tvm import relax

from sphinxcontrib_relayviz.readers.common.modules import has_relay
from sphinxcontrib_relayviz.views.scene.details import table
from tests.truth.pictures import Picture

PROGRAMS = 40
SQUARE = (4, 4)


class Relay:
    def __init__(self):
        from tvm import relay

        self.ir = relay
        self.ops = relay

    def variable(self, name, shape):
        return self.ir.var(name, shape=shape)

    def function(self, inputs, weights, result):
        module = tvm.IRModule.from_expr(self.ir.Function([*inputs, *weights], result))
        return self.ir.transform.InferType()(module), {each.name_hint: None for each in weights}

    def call(self, name, operands, attrs):
        return reduce(getattr, name.split("."), self.ir)(*operands, **attrs)

    def layers(self, pick, rng):
        ir = self.ir
        return [
            lambda: ir.nn.dense(pick(), pick(weight=True)),
            lambda: ir.transpose(pick(), rng.choice([None, (0, 1), (1, 0)])),
            lambda: ir.nn.leaky_relu(pick(), rng.choice([0.01, 0.25])),
            lambda: ir.clip(pick(), rng.choice([-1.0, 0.0]), 6.0),
            lambda: ir.concatenate(self.halves(pick, rng), 0),
        ]

    def halves(self, pick, rng):
        splits = [self.split(pick()) for _ in range(rng.randint(1, 2))]
        members = [self.ir.TupleGetItem(each, index) for each in splits for index in (0, 1)]
        return self.ir.Tuple(rng.choices(members, k=2))

    def split(self, value):
        return self.ir.split(value, 2).astuple()


class Relax(Relay):
    def __init__(self):
        self.ir = relax
        self.ops = relax.op

    def variable(self, name, shape):
        tensor_type = getattr(relax, "TensorStructInfo", None) or relax.TensorType
        return relax.Var(name, tensor_type(shape, "float32"))

    def function(self, inputs, weights, result):
        builder = relax.BlockBuilder()
        with builder.function("main", [*inputs, *weights], {"num_input": len(inputs)}):
            builder.emit_func_output(result)
        return builder.get(), None

    def call(self, name, operands, attrs):
        return reduce(getattr, name.split(".")[1:], relax.op)(*operands, **attrs)

    def layers(self, pick, rng):
        op = relax.op

        def slices():
            axis, cut = rng.randrange(2), rng.randint(1, 3)
            first = op.strided_slice(pick(), [axis], [0], [cut])
            return op.concat([op.strided_slice(pick(), [axis], [cut], [4]), first], axis)

        return [
            lambda: op.matmul(pick(), pick(weight=True)),
            lambda: op.permute_dims(pick(), rng.choice([None, (0, 1), (1, 0)])),
            lambda: op.nn.leakyrelu(pick(), rng.choice([0.01, 0.25])),
            lambda: op.concat(self.halves(pick, rng), 0),
            lambda: op.add(pick(), op.sum(pick(), rng.choice([None, [], [1]]), keepdims=True)),
            slices,
        ]

    def split(self, value):
        return relax.op.split(value, 2)


def random_program(dialect, rng):
    inputs = [dialect.variable(f"x{index}", SQUARE) for index in range(rng.randint(1, 3))]
    values, weights, ops = list(inputs), {}, dialect.ops

    def pick(weight=False):
        if not weight:
            return rng.choice(values[-5:])
        name = f"w{rng.randrange(3)}"
        return weights.setdefault(name, dialect.variable(name, SQUARE))

    def binary():
        number = dialect.ir.const(rng.choice([0.5, 1.0, 2.0]), "float32")
        operands = [pick(), rng.choice([pick, pick, lambda: number, lambda: pick(True)])()]
        rng.shuffle(operands)
        return rng.choice([ops.add, ops.subtract, ops.divide])(*operands)

    layers = [
        *(binary, binary, *dialect.layers(pick, rng)),
        lambda: ops.nn.softmax(pick(), rng.choice([-1, 0])),
        lambda: ops.where(ops.less(pick(), pick()), pick(), pick()),
    ]
    for _ in range(rng.randint(2, 9)):
        values.append(rng.choice(layers)())
    results = values[len(inputs) :]
    rng.shuffle(results)
    while len(results) > 3:
        at = rng.randrange(len(results) - 1)
        results[at : at + 2] = [dialect.ir.Tuple(results[at : at + 2])]
    ordered = [weights[name] for name in sorted(weights)]
    return dialect.function(inputs, ordered, dialect.ir.Tuple(results))


def place_of(name):
    """`2nd of 1st` is (0, 1)."""
    return tuple(int(step) - 1 for step in reversed(re.findall(r"(\d+)(?:st|nd|rd|th)", name)))


def nested(dialect, placed):
    members = []
    for index in sorted({place[0] for place, _ in placed}):
        inner = [(place[1:], value) for place, value in placed if place[0] == index]
        assert index == len(members) and (len(inner) == 1 or all(place for place, _ in inner))
        members.append(dialect.ir.Tuple(nested(dialect, inner)) if inner[0][0] else inner[0][1])
    return members


def rebuild(dialect, picture):
    details = table(picture.scene_set)
    columns = details["vertices"]
    card_of = {card.extent.at: index for index, card in enumerate(picture.cards)}
    inputs, weights, values, members = {}, {}, {}, {}

    for at, index in card_of.items():
        card, kind = picture.cards[index], details["kinds"][columns["kind"][at]]
        if card.kind == "input":
            values[at] = dialect.variable(card.title, tuple(map(int, kind["type"][:3].split("×"))))
            inputs[card.title] = values[at]
            continue
        labels = {edge.source: edge.label for edge in picture.edges if edge.target == index}
        distances, names = iter(columns["sources"][at]), iter(columns["weights"][at])
        placed, drawn = [], set()
        for position, operand in enumerate(kind["operands"]):
            place = place_of(operand["name"]) or (position,)
            if not operand.get("folded"):
                source = at - next(distances)
                value, label = values[source], labels[card_of[source]]
                drawn.add(card_of[source])
                if member := re.search(r"\.(\d) ", operand["text"]):
                    key = source, int(member[1])
                    value = members.setdefault(key, dialect.ir.TupleGetItem(value, key[1]))
                    assert f".{member[1]}" in label
                # Where the edge names one place, it is this one.
                if place_of(label) and not re.search("[,–…]", label):
                    assert place_of(label) == place, (label, operand)
            elif name := next(names):
                assert any(name in line.text or "weights" in line.text for line in card.lines)
                value = weights.setdefault(name, dialect.variable(name, SQUARE))
            else:
                assert any(line.text.endswith(f"= {operand['text']}") for line in card.lines)
                value = ast.literal_eval(operand["text"].replace(")", ",)"))
                value = value if isinstance(value, tuple) else dialect.ir.const(value, "float32")
            placed.append((place, value))
        assert drawn == set(labels)
        operands = nested(dialect, placed)
        if card.kind == "output":
            params = ([found[name] for name in sorted(found)] for found in (inputs, weights))
            return dialect.function(*params, dialect.ir.Tuple(operands))
        attrs = {
            each["name"]: ast.literal_eval(re.sub(r"(\d)\)", r"\1,)", each["text"]))
            for each in kind["attributes"]
            if not each["default"]
        }
        if "concat" in card.op:
            operands = [dialect.ir.Tuple(operands)]
        value = dialect.call(card.op, operands, attrs)
        values[at] = value.astuple() if type(value).__name__ == "TupleWrapper" else value
    raise AssertionError("the picture has no output")


def case_random_programs_are_rebuilt_from_their_pictures():
    for dialect in [Relax(), *([Relay()] if has_relay() else [])]:
        for seed in range(PROGRAMS):
            program = random_program(dialect, random.Random(seed))
            try:
                tvm.ir.assert_structural_equal(rebuild(dialect, Picture(program))[0], program[0])
            except Exception as error:
                raise AssertionError(f"seed {seed}:\n{program[0]}") from error
