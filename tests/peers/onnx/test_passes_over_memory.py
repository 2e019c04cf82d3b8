"""Fusions that save a pass over memory, against an unoptimised ONNX Runtime."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from bridge import from_numpy
from onnx_cases import assert_same, floats, integers, load, plain_session, run
from onnx_graphs import check, declare, parse

SAME = "pads = [1, 1, 1, 1]"


def filters(outputs, channels, side=1):
    return floats(outputs, channels, side, side) / np.float32(side * channels**0.5)


@pytest.mark.parametrize("sizes", [(1, 9, 11), (2, 5, 4), (1, 1, 1), (0, 3, 3)])
@pytest.mark.parametrize("widths", [(16, 32), (5, 19)])
def test_convolutions_write_into_their_concat(sizes, widths):
    first, second = widths
    body = f"""a = Conv(x, w) s = Sigmoid(a) b = Mul(a, s) c = Conv<{SAME}>(b, v) d = Relu(c)
        p = MaxPool<kernel_shape = [3, 3], {SAME}>(b) e = Conv<{SAME}, group = {first}>(b, u)
        j = Concat<axis = 1>(d, p, b, e, b) y = Conv(j, t)"""
    constants = {"w": filters(first, 8), "v": filters(second, first, 3), "u": filters(first, 1, 3)}
    constants["t"] = filters(7, second + 4 * first)
    remaining = "FusedConv FusedConv MaxPool FusedConv FusedConcat FusedConv"
    check(body, {"x": floats(sizes[0], 8, *sizes[1:])}, constants, remaining)


@pytest.mark.parametrize("halves", [(16, 16), (8, 24)], ids=["as guessed", "not as guessed"])
@pytest.mark.parametrize("pieces", ["l, r, z", "r, z, l"])
def test_a_split_that_is_joined_again(halves, pieces):
    body = f"""a = Conv(x, w) l, r = Split<axis = 1>(a, halves) b = Conv<{SAME}>(r, v) c = Relu(b)
        z = Add(c, r) y = Concat<axis = 1>({pieces})"""
    constants = {"w": filters(32, 3), "v": filters(halves[1], halves[1], 3)}
    constants["halves"] = np.array(halves)
    check(body, {"x": floats(1, 3, 9, 10)}, constants, "FusedConv Split FusedConv FusedConcat")


def test_a_piece_is_an_output_too():
    body = """a = Conv(x, w) b = Conv(x, v) j = Concat<axis = 1>(a, b) y = Relu(j) z = Neg(b)"""
    inputs = {"x": floats(1, 3, 6, 5)}
    proto = parse(
        body, declare(inputs), {"w": filters(9, 3), "v": filters(4, 3)}, outputs="y, a, z"
    )
    model, tensors = load(proto), {"x": from_numpy(inputs["x"])}
    expected = plain_session(proto).run(None, inputs)
    assert_same(run(model, tensors), expected, "all")
    assert_same(run(model.select_outputs(["z"]), tensors), expected[2:], "one")


def test_threads_share_no_concat_whose_first_piece_follows_from_sizes():
    body = """s = Shape(x) c = ConstantOfShape<value = float[1] {1}>(s) a = Conv(c, w)
        b = Conv(x, v) j = Concat<axis = 1>(a, b) y = Conv(j, t)"""
    constants = {"w": filters(16, 8), "v": filters(16, 8), "t": filters(16, 32)}
    images = [floats(1, 8, 64, 64) for _ in range(4)]
    proto = parse(body, declare({"x": images[0]}), constants)
    model, session = load(proto), plain_session(proto)

    def run_often(x):
        tensors, expected = {"x": from_numpy(x)}, session.run(None, {"x": x})
        for outputs in [run(model, tensors) for _ in range(100)]:
            assert_same(outputs, expected, "threads")

    with ThreadPoolExecutor(len(images)) as pool:
        list(pool.map(run_often, images))


def test_pieces_that_do_not_fit():
    body = "a = Conv(x, w) b = Conv<strides = [2, 2]>(x, w) y = Concat<axis = 1>(a, b)"
    model = load(parse(body, "x", {"w": filters(9, 3)}))
    with pytest.raises(ValueError, match="cannot be joined"):
        run(model, {"x": from_numpy(floats(1, 3, 6, 6))})


@pytest.mark.parametrize("sizes", [(1, 9, 11), (2, 1, 1), (0, 3, 3)])
@pytest.mark.parametrize(
    ("third", "remaining"),
    [
        ("c = Conv(x, u, k)", "FusedConv Slice Slice FusedConv Slice Slice"),
        ("c = Conv(x, wide)", "FusedConv Slice FusedConv Slice FusedConv"),
        ("s = Conv(x, u) c = Relu(s)", "FusedConv Slice FusedConv Slice FusedConv"),
        ("c = Conv(b, v2)", "FusedConv Slice FusedConv Slice FusedConv"),
    ],
    ids=["a third", "too wide", "an activation", "another input"],
)
def test_narrow_siblings_are_one_layer(sizes, third, remaining):
    body = f"""a = Conv(x, w, h) d = Conv<{SAME}, group = 2>(a, t) b = Conv(x, v) {third}
        y = Concat<axis = 1>(c, d, a, b)"""
    constants = {"w": filters(2, 20), "v": filters(4, 20), "u": filters(10, 20), "h": floats(2)}
    constants |= {"t": filters(2, 1, 3), "k": floats(10), "wide": filters(11, 20)}
    constants["v2"] = filters(3, 4)
    check(body, {"x": floats(sizes[0], 20, *sizes[1:])}, constants, f"{remaining} Concat")


def statistics(channels):
    return {name: floats(channels) for name in "gbm"} | {"var": floats(channels) ** 2 + 0.5}


@pytest.mark.parametrize("sizes", [(1, 9, 11), (2, 1, 1), (1, 70, 45), (0, 3, 3)])
@pytest.mark.parametrize("channels", [1, 5, 40])
@pytest.mark.parametrize(
    ("before", "remaining"),
    [
        ("a = Conv(x, w) j = MaxPool<kernel_shape = [1, 1]>(a)", "FusedConv MaxPool"),
        ("a = Conv(x, w) r = Relu(a) c = Conv(r, v) j = Add(c, r)", "FusedConv FusedConv"),
    ],
    ids=["a pool", "a residual"],
)
def test_a_lone_batch_norm_is_a_layer(sizes, channels, before, remaining):
    body = f"""{before} n = BatchNormalization(j, g, b, m, var)
        s = Sigmoid(n) p = Mul(n, s) y = Conv(p, u)"""
    constants = {"w": filters(channels, 3), "v": filters(channels, channels, 1)}
    constants |= {"u": filters(7, channels)} | statistics(channels)
    check(body, {"x": floats(sizes[0], 3, *sizes[1:])}, constants, f"{remaining} FusedConv")


def test_a_batch_norm_after_a_residual_of_more_dimensions():
    body = "a = Conv(x, w) j = Add(a, z) y = BatchNormalization(j, g, b, m, var)"
    inputs = {"x": floats(1, 3, 4, 5), "z": floats(2, 6, 6, 4, 5)}
    check(body, inputs, {"w": filters(6, 3)} | statistics(6), "FusedConv BatchNormalization")


@pytest.mark.parametrize(
    ("end", "remaining"),
    [("y = Tanh(t)", ""), ("e = Tanh(t) y = Max(e, t)", "FusedElementwise")],
    ids=["alone", "shared"],
)
def test_an_activation_after_a_reshape(end, remaining):
    body = f"""a = Conv(x, w) s = Shape<end = 2>(a) c = Concat<axis = 0>(s, rest) r = Reshape(a, c)
        t = Transpose<perm = [0, 2, 1]>(r) {end}"""
    constants = {"w": filters(20, 3), "rest": np.array([-1])}
    check(
        body, {"x": floats(2, 3, 4, 5)}, constants, f"FusedConv Shape Reshape Transpose {remaining}"
    )


def test_a_layer_that_is_read_before_its_activation_too():
    body = "a = Conv(x, w) t = Transpose<perm = [0, 1, 3, 2]>(a) e = Relu(t) y = MatMul(e, a)"
    check(body, {"x": floats(2, 3, 4, 5)}, {"w": filters(20, 3)}, "FusedConv Transpose Relu MatMul")


REARRANGEMENTS = {
    "shuffle": [(0, 2, 6, 4, 6), "0, 2, 1, 3, 4", (2, -1, 4, 6)],
    "patches": [(48, 2, 3, 2), "0, 2, 1, 3", (2, 12, 6, 4), "0, 3, 2, 1", (8, 6, 12)],
    "pixels": [(2, 3, 2, 2, 4, 6), "0, 1, 4, 2, 5, 3", (2, 3, 8, 12)],
    "across factors": [(9, 64), "1, 0", (36, 16), "1, 0", (-1,)],
    "a view": [(2, 12, 24), "0, 2, 1", (2, 1, 24, 3, 4)],
}


@pytest.mark.parametrize("dtype", ["float32", "int8"])
@pytest.mark.parametrize("steps", REARRANGEMENTS.values(), ids=REARRANGEMENTS)
def test_rearrangements(steps, dtype):
    names = ["x", *(f"v{i}" for i in range(len(steps) - 1)), "y"]
    body = " ".join(
        f"{after} = "
        + (f"Transpose<perm = [{step}]>({before})" if i % 2 else f"Reshape({before}, s{i})")
        for i, (step, before, after) in enumerate(zip(steps, names, names[1:], strict=False))
    )
    constants = {f"s{i}": np.array(step) for i, step in enumerate(steps) if i % 2 == 0}
    check(
        body, {"x": integers(2, 12, 4, 6, low=-99, high=99, dtype=dtype)}, constants, "FusedReshape"
    )


def test_rearranging_nothing():
    body = "a = Reshape<allowzero = 1>(x, s) b = Transpose<perm = [1, 0, 2]>(a) y = Reshape(b, t)"
    constants = {"s": np.array([0, 2, 3]), "t": np.array([6, 0])}
    check(body, {"x": floats(0, 6)}, constants, "FusedReshape")


TREES = {
    "snake": "m = Mul(a, x) s = Sin(m) q = Pow(s, two) t = Div(q, b) y = Add(x, t)",
    "excitation": "g = Sigmoid(a) m = Mul(x, g) y = Add(m, x)",
    "a small part": "g = Add(one, a) h = Mul(g, b) m = Mul(h, x) y = Sub(b, m)",
    "many operands": "m = Mul(x, z) n = Mul(a, m) o = Max(z, b) p = Sub(n, o) y = Relu(p)",
    "numbers": "m = Sub(two, x) n = Abs(m) o = Add(n, one) p = Sqrt(o) y = Div(one, p)",
    "more dimensions": "m = Neg(x) n = Tanh(m) y = Mul(n, deep)",
}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("sides", [(3, 5), (41, 37)])
@pytest.mark.parametrize("body", TREES.values(), ids=TREES)
def test_elementwise_trees(body, sides, dtype):
    inputs = {"x": floats(2, 19, *sides), "z": floats(2, 19, *sides), "a": floats(2, 19, 1, 1)}
    inputs = {name: x.astype(dtype) for name, x in inputs.items()}
    constants = {"b": floats(19, 1, 1) ** 2 + 1, "one": 1, "two": 2, "deep": floats(1, 1, 1, 1, 1)}
    constants = {name: np.asarray(value, dtype) for name, value in constants.items()}
    # The passes read no float64 constant, so they do not know that this Pow is a square.
    is_split = "Pow" in body and dtype == "float64"
    check(body, inputs, constants, "FusedElementwise" + " Pow FusedElementwise" * is_split)


@pytest.mark.parametrize("channels", [8, 21, 70])
@pytest.mark.parametrize(
    "pool",
    [
        "MaxPool<kernel_shape = [2, 2], strides = [2, 2], ceil_mode = 1>(x)",
        f"MaxPool<kernel_shape = [3, 3], {SAME}, dilations = [1, 2]>(x)",
        f"AveragePool<kernel_shape = [3, 2], strides = [2, 1], {SAME}>(x)",
        f"AveragePool<kernel_shape = [3, 3], {SAME}, count_include_pad = 1>(x)",
        "GlobalAveragePool(x)",
        "ReduceMean<keepdims = 0>(x, axes)",
    ],
)
def test_pools(pool, channels):
    inputs = {"x": floats(2, channels, 35, 31)}
    check(f"y = {pool}", inputs, {"axes": np.array([-1, 2])}, pool.split("<")[0].split("(")[0])
