"""Seeded graphs on and near each pattern that the compiler rewrites."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

NOT_FINITE = [np.nan, np.inf, -np.inf]


class Graph:
    """A size is a number or a letter, which stands for another number in each run."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.opset = self.pick(9, 11, 13, 17, 20, 24)
        self.nodes, self.constants, self.inputs, self.shared = [], [], {}, []

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def chance(self, probability):
        return self.rng.random() < probability

    def mostly(self, usual, *others):
        return self.pick(*others) if self.chance(0.08) else usual

    def spoil(self, values, probability, spoilers=NOT_FINITE):
        if values.size > 0 and self.chance(probability):
            for _ in range(self.pick(1, 1, 2, 5)):
                values.flat[self.rng.integers(values.size)] = self.pick(*spoilers)
        return values

    def normal(self, sizes):
        return np.asarray(self.rng.standard_normal(sizes), "float32")

    def input(self, *sizes, fill=None):
        name = f"x{len(self.inputs)}"
        self.inputs[name] = sizes, fill or (lambda sizes: self.spoil(self.normal(sizes), 0.3))
        return name

    def constant(self, values, dtype="float32"):
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def number(self, value):
        """Sometimes a little off, of a higher rank, or of a dtype that makes the graph invalid."""
        if self.chance(0.02):
            value *= self.pick(1.0004, 1.1, -1, 0)
        rank = self.pick(1, 2, 5) if self.chance(0.04) else 0
        return self.constant(np.full((1,) * rank, value), "float16" if self.chance(0.005) else "f")

    def weights(self, *sizes):
        return self.constant(self.normal(sizes) / np.sqrt(np.prod(sizes[1:])))

    def node(self, op, *inputs, n_outputs=1, **attributes):
        if op in ("Add", "Mul") and self.chance(0.5):
            inputs = inputs[::-1]
        outputs = [f"v{len(self.nodes)}_{i}" for i in range(n_outputs)]
        self.nodes.append(helper.make_node(op, inputs, outputs, **attributes))
        if self.chance(0.03) and op not in ("IsNaN", "MatMulInteger"):
            self.shared.append(outputs[0])
        if n_outputs > 1:
            return outputs
        return self.node("Identity", outputs[0]) if self.chance(0.02) else outputs[0]

    def scale(self, x, factor):
        if self.chance(0.5):
            return self.node("Mul", x, self.number(factor))
        return self.node("Div", x, self.number(1 / factor))

    def to_model(self, result):
        ports = [
            helper.make_tensor_value_info(name, TensorProto.FLOAT, [None] * len(sizes))
            for name, (sizes, _) in self.inputs.items()
        ]
        names = dict.fromkeys([result, *self.shared])
        outputs = [helper.make_empty_tensor_value_info(name) for name in names]
        graph = helper.make_graph(self.nodes, "random", ports, outputs, self.constants)
        opsets = [helper.make_opsetid("", self.opset)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def draw_feeds(self):
        letters = {"b": self.mostly(self.pick(1, 2, 3), 0)} | {
            x: self.pick(1, 2, 5, 9, 18) for x in "mn"
        }
        letters |= {x: self.pick(3, 8, 13, 50) for x in "hw"}
        return {
            name: fill([letters.get(size, size) for size in sizes])
            for name, (sizes, fill) in self.inputs.items()
        }


def gelu(g, x):
    if g.chance(0.5):
        gate = g.node("Erf", g.scale(x, 0.5**0.5))
    else:
        is_power = g.chance(0.5)
        cube = g.node("Pow", x, g.number(3)) if is_power else g.node("Mul", g.node("Mul", x, x), x)
        inner = g.node("Add", x, g.node("Mul", cube, g.number(0.044715)))
        gate = g.node("Tanh", g.scale(inner, (2 / np.pi) ** 0.5))
    gate = g.node("Add", gate, g.number(1))
    order = g.pick("last", "input", "gate")
    if order == "last":
        return g.scale(g.node("Mul", x, gate), 0.5)
    if order == "input":
        return g.node("Mul", g.scale(x, 0.5), gate)
    return g.node("Mul", x, g.scale(gate, 0.5))


def clip(g, x):
    low, high = g.mostly((-0.5, 1.5), (0.0, np.inf), (-np.inf, 0.0))
    if g.opset >= 11:
        return g.node("Clip", x, g.constant(low), g.constant(high))
    return g.node("Clip", x, **g.pick({"min": low, "max": high}, {"min": low}, {"max": high}))


def activation(g, x):
    kinds = [
        lambda: gelu(g, x),
        lambda: gelu(g, x),
        lambda: clip(g, x),
        lambda: g.node("Mul", x, g.node("Sigmoid", x)),
        lambda: g.node("Mul", x, g.node("HardSigmoid", x, alpha=g.mostly(1 / 6, 0.2))),
        lambda: g.node("LeakyRelu", x, alpha=g.pick(0.1, 2.0, -1.0)),
        lambda: g.node(g.pick("Relu", "Sigmoid", "Tanh"), x),
    ]
    if g.opset >= 20:
        kinds.append(lambda: g.node("Gelu", x, approximate=g.pick("none", "tanh")))
        kinds.append(lambda: g.node("HardSwish", x))
    return g.pick(*kinds)()


def bare_activation(g):
    def fill(sizes):
        return g.spoil(np.array(3 * g.normal(sizes)), 0.8, [*NOT_FINITE, 3e38, 1e30, 1e-40])

    return activation(g, g.input(*g.pick((), ("n",), ("b", 37)), fill=fill))


def row_mean(g, x):
    axes, keepdims = g.mostly([-1], [0], [-2, -1]), g.mostly(1, 0)
    if g.opset >= 18:
        return g.node("ReduceMean", x, g.constant(axes, "int64"), keepdims=keepdims)
    return g.node("ReduceMean", x, axes=axes, keepdims=keepdims)


def layer_norm(g):
    def parameter():
        sizes = g.mostly((width,), (1,), (width + 1,), (1, width), (2, 1, 1, width))
        return g.constant(g.spoil(g.normal(sizes), 0.05))

    def fill(sizes):
        return g.spoil(g.normal(sizes), 0.4, [*NOT_FINITE, 1e30])

    width = g.pick(5, 33)
    x = g.input(*g.pick((), ("n",), ("b", "n")), g.pick(width, width, width, 1), fill=fill)
    centred = g.node("Sub", x, row_mean(g, x))
    square = g.node(*g.pick(("Pow", centred, g.number(2)), ("Mul", centred, centred)))
    epsilon = g.number(g.pick(1e-5, 1e-5, 0.5, 0, -1e-5, -100))
    spread = g.node("Sqrt", g.node("Add", row_mean(g, square), epsilon))
    return g.node("Add", g.node("Mul", g.node("Div", centred, spread), parameter()), parameter())


def attention(g):
    def scaled(x):
        return g.scale(x, g.mostly(0.4, 3, -0.5, 1e-30)) if g.chance(0.4) else x

    def operand(*matrix):
        def fill(sizes):
            return g.spoil(g.normal(sizes), 0.1)

        return g.input(*g.mostly(batch, (), (1,), ("b", 1), (2, 1, 1)), *matrix, fill=fill)

    def fill_mask(sizes):
        lowest = g.pick(-np.inf, -np.inf, np.finfo("float32").min)
        is_masked = g.rng.random(sizes) < g.pick(0, 0.3, 0.9)
        return g.spoil(np.where(is_masked, lowest, 0).astype("float32"), 0.05)

    batch, features = g.pick((), ("b",), ("b", 3)), g.pick(1, 8)
    scores = scaled(
        g.node("MatMul", scaled(operand("m", features)), scaled(operand(features, "n")))
    )
    if g.chance(0.7):
        sizes = g.pick(("m", "n"), ("n",), ("m", 1), (*batch, 1, "n"), (2, 1, 1), (2, 1, 1, 1, 1))
        scores = g.node("Add", scores, g.input(*sizes, fill=fill_mask))
    weights = g.node("Softmax", scores, **g.pick(*[{"axis": -1}] * 4, {}, {"axis": 1}, {"axis": 2}))
    if g.chance(0.5):
        filler = g.constant(g.mostly(0, [0], 1, [[[0]]]))
        weights = g.node("Where", g.node("IsNaN", weights), filler, weights)
    return g.node("MatMul", weights, operand("n", g.pick(1, 5, 40)))


def epilogue(g, y, channels, n_after):
    """What may follow a layer whose result has `n_after` dimensions after its channels."""

    def per_channel():
        usual = (channels,) + (1,) * n_after
        sizes = g.pick(usual, usual, (), (1, *usual), g.pick((channels,), (2, 1, 1, 1, 1)))
        return g.constant(g.spoil(g.normal(sizes), 0.1, [*NOT_FINITE, 0, 1e-44]))

    for _ in range(g.pick(0, 1, 2, 2, 8)):
        op = g.pick("Mul", "Add", "BatchNormalization")
        if op != "BatchNormalization":
            y = g.node(op, y, per_channel())
        elif n_after > 0 or g.chance(0.3):
            variance = g.spoil(g.normal(channels) ** 2 + 0.5, 0.1, [np.nan, np.inf, -1])
            y = g.node(op, y, *(g.weights(channels) for _ in range(3)), g.constant(variance))
    if g.chance(0.4):
        sizes = g.pick((channels,) + (1,) * n_after, (1,), (2, 1, 1, 1, 1))
        y = g.node(g.pick("Add", "Sum"), y, g.mostly(g.input(*sizes), y))
    return activation(g, y) if g.chance(0.7) else y


def linear(g):
    terms, channels = g.pick(1, 7, 40), g.pick(1, 5, 32, 130)
    if g.chance(0.6):
        x = g.input(*g.pick((), ("n",), ("b", "n")), g.mostly(terms, terms + 1))
        return epilogue(g, g.node("MatMul", x, g.weights(terms, channels)), channels, 0)

    transposes = g.chance(0.5)
    weights = g.weights(channels, terms) if transposes else g.weights(terms, channels)
    bias = g.weights(*g.mostly((channels,), (1,), (1, channels), (2, 1)))
    x = g.input(*g.mostly(("n",), ("b", "n")), terms)
    y = g.node("Gemm", x, weights, bias, transB=int(transposes), alpha=g.mostly(1.0, 2.0))
    return epilogue(g, y, channels, 0)


def extreme_scale(g):
    """The products are exact, so only the place of the scale decides what overflows."""

    def fill(sizes):
        values = g.rng.integers(-3, 4, sizes) * g.pick(1, 2.0**-100, 2.0**60)
        return g.spoil(values.astype("float32"), 0.3)

    weights = g.rng.integers(-8, 9, (4, 3, 1, 1)) * g.pick(0.5, 2.0**-20, 2.0**40)
    if g.chance(0.5):
        y = g.node("Conv", g.input("b", 3, "m", "n", fill=fill), g.constant(weights))
    else:
        y = g.node("MatMul", g.input("n", 3, fill=fill), g.constant(weights[:, :, 0, 0].T))
    for _ in range(g.pick(1, 2, 3)):
        y = g.node(g.pick("Mul", "Mul", "Add"), y, g.constant(g.pick(2e38, -2e38, 1e-38, 1e20, 0)))
    return y


def convolve(g, x, channels, outputs, side, groups=1):
    weights = g.weights(outputs, channels // groups, side, side)
    bias = [g.weights(outputs)] if g.chance(0.5) else []
    window = {"pads": [g.mostly(side // 2, 0, 2)] * 4, "strides": [g.mostly(1, 2)] * 2}
    return g.node("Conv", x, weights, *bias, group=groups, kernel_shape=[side] * 2, **window)


def convolution(g):
    channels, outputs, groups = g.pick((3, 5, 1), (32, 32, 1), (48, 64, 1), (19, 19, 19), (6, 9, 3))
    y = convolve(g, g.input("b", channels, "h", "w"), channels, outputs, g.pick(1, 3, 3), groups)
    if channels == outputs and g.chance(0.3):
        return activation(g, g.node("Add", y, g.input("b", channels, "h", "w")))
    return epilogue(g, y, outputs, 2)


def block(g):
    channels = g.pick(5, 36)
    y = g.input("b", channels, "h", "w")
    if channels != 36:
        y = epilogue(g, convolve(g, y, channels, 36, 1), 36, 2)
    y = epilogue(g, convolve(g, y, 36, 36, g.pick(3, 5), 36), 36, 2)
    return epilogue(g, convolve(g, y, 36, 7, 1), 7, 2)


def quantized(g):
    def fill(sizes):
        """With whole steps, no rounding is near a tie. Non-finite steps are undefined."""
        values = g.rng.integers(-100, 156, sizes)
        values.flat[:2] = -100, 155
        return (values / 64).astype("float32")

    g.opset = max(g.opset, 11)
    terms, channels, dtype = g.pick(2, 33), g.pick(1, 21), g.pick("int8", "uint8")
    # Without VNNI, ONNX Runtime saturates on int8 weights that need more than seven bits.
    low, high = (-64, 64) if dtype == "int8" else (0, 256)
    x = g.input(*g.pick(("n",), ("b", "n")), terms, fill=fill)
    steps, step, zero = g.node("DynamicQuantizeLinear", x, n_outputs=3)
    weights = g.constant(g.rng.integers(low, high, (terms, channels)), dtype)
    zeros = g.constant(g.rng.integers(low, high, g.pick((), (channels,))), dtype)
    sums = g.node("Cast", g.node("MatMulInteger", steps, weights, zero, zeros), to=1)
    scales = g.normal(g.pick((), (channels,), (1, channels), (2, 1, 1))) / 100
    y = g.node("Mul", sums, g.node("Mul", step, g.constant(g.spoil(np.array(scales), 0.1))))
    return epilogue(g, y, channels, 0)


def shape_arithmetic(g):
    """Constants to fold, and sizes for a plan to keep."""
    x = g.input("b", "n", 6)
    sizes = g.node("Gather", g.node("Shape", x), g.constant(g.pick([0], [1], [1, 0]), "int64"))
    rest = g.node("Sub", g.constant([g.pick(1, 4)], "int64"), g.constant([2], "int64"))
    y = g.node("Reshape", x, g.node("Concat", sizes, g.constant([3], "int64"), rest, axis=0))
    folded = g.node(g.pick("Sqrt", "Reciprocal", "Log"), g.constant(g.pick(2, 0, -1)))
    return g.node("Mul", y, folded)


PATTERNS = [bare_activation, layer_norm, attention, attention, linear, extreme_scale]
PATTERNS += [convolution, convolution, block, quantized, shape_arithmetic]


def draw(seed):
    """A model, and the inputs of three runs."""
    g = Graph(seed)
    model = g.to_model(PATTERNS[seed % len(PATTERNS)](g))
    return model, [g.draw_feeds() for _ in range(3)]
