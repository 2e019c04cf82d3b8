"""Files as the onnx package writes them."""

import numpy as np
import onnx
import onnxruntime
import pytest
from bridge import GTensor, from_numpy
from onnx import AttributeProto, TensorProto, helper, numpy_helper, parser
from onnx_cases import assert_same, floats, load, run

DTYPES = [
    "bool",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "float16",
    "float32",
    "float64",
]


def parse(text, opset=21):
    header = f'<ir_version: 10, opset_import: ["" : {opset}, "local" : 1]>'
    return parser.parse_model(header + text)


def model_of(nodes, **contents):
    graph = helper.make_graph(
        nodes, "g", [], [helper.make_empty_tensor_value_info("y")], **contents
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("ai.onnx", 21)])


def assert_agrees(proto, *all_feeds):
    session = onnxruntime.InferenceSession(proto.SerializeToString())
    model = load(proto)
    for feeds in all_feeds:
        tensors = {name: from_numpy(np.asarray(x)) for name, x in feeds.items()}
        expected = session.run(None, {name: np.asarray(x) for name, x in feeds.items()})
        assert_same(run(model, tensors), expected, str(feeds))


@pytest.mark.parametrize("length", [0, 3, 2000])
@pytest.mark.parametrize("dtype", [*DTYPES, "complex64", "complex128"])
def test_raw_and_typed_data(dtype, length):
    array = (np.arange(length) % 7 - 3).astype(dtype)
    if array.dtype.kind == "c":
        array += 2j
    typed = helper.make_tensor("y", helper.np_dtype_to_tensor_dtype(array.dtype), [length], array)
    for tensor in (typed, numpy_helper.from_array(array, "y")):
        assert_same(run(load(model_of([], initializer=[tensor])), {}), [array], dtype)


def sparse(indices):
    values = numpy_helper.from_array(np.float32([5, 7]), "y")
    return helper.make_sparse_tensor(values, numpy_helper.from_array(np.int64(indices)), [2, 2])


@pytest.mark.parametrize(
    ("attribute", "value", "expected"),
    [
        ("value", numpy_helper.from_array(np.int8([[1], [2]])), np.int8([[1], [2]])),
        ("value_int", -3, np.int64(-3)),
        ("value_ints", range(500), np.arange(500)),
        ("value_float", 0.5, np.float32(0.5)),
        ("value_floats", [0.5, 2.0], np.float32([0.5, 2])),
        ("sparse_value", sparse([[0, 1], [1, 0]]), np.float32([[0, 5], [7, 0]])),
    ],
)
def test_constant(attribute, value, expected):
    model = load(model_of([helper.make_node("Constant", [], ["y"], **{attribute: value})]))
    assert_same(run(model, {}), [expected], attribute)


def test_sparse_initializer():
    model = load(model_of([], sparse_initializer=[sparse([0, 3])]))
    assert_same(run(model, {}), [np.float32([[5, 0], [0, 7]])], "sparse")


def test_unused_constants_may_have_any_type():
    proto = parse("""
        g (float[2] x, string[2] labels) => (float[2] y) <string[2] labels = {"cat", "dog"}> {
            note = Constant <value_string = "unused"> ()
            y = Neg (x)
        }""")
    proto.graph.initializer.append(helper.make_tensor("nibbles", TensorProto.INT4, [2], [1, 2]))
    assert_agrees(proto, {"x": floats(2)})
    for name, reason in (("labels", "“labels”.* string is not"), ("note", "value_string")):
        proto.graph.node[1].input[0] = name
        with pytest.raises(Exception, match=reason):
            load(proto)


@pytest.mark.parametrize("second", [1, 5])
def test_two_initializers_of_one_name(second):
    weights = f"<float w = {{1}}, float w = {{{second}}}>"
    proto = parse(f"g (float[2] x) => (float[2] y) {weights} {{ y = Add (x, w) }}")
    assert_agrees(proto, {"x": floats(2)})


@pytest.mark.parametrize("one_file", [True, False])
def test_external_data(tmp_path, one_file):
    proto = parse(
        "g (float[3] x) => (float[3] y) { t = Mul (x, a) u = Add (t, b) y = Where (c, u, x) }"
    )
    x, a, b, c = floats(3), floats(3), floats(3), np.array([True, False, True])
    proto.graph.initializer.extend(
        [numpy_helper.from_array(c, "c"), numpy_helper.from_array(a, "a")]
    )
    proto.graph.node.append(
        helper.make_node("Constant", [], ["b"], value=numpy_helper.from_array(b, "b"))
    )
    path = tmp_path / "un modèle.onnx"
    onnx.save(
        proto,
        path,
        save_as_external_data=True,
        all_tensors_to_one_file=one_file,
        size_threshold=0,
        convert_attribute=True,
    )
    assert len(list(tmp_path.iterdir())) == (2 if one_file else 4)
    model = GTensor.Model.new_from_file(str(path))
    assert_same(run(model, {"x": from_numpy(x)}), [np.where(c, x * a + b, x)], "external")


def test_functions():
    proto = parse("""
        g (float[N] x, bool p) => (float[N] y) {
            t = local.Leak (x)
            y = local.Choose <amount = 3.0> (p, t)
        }
        <domain: "local", opset_import: ["" : 21]>
        Leak <slope: float = 0.5> (a) => (b) { b = LeakyRelu <alpha: float = @slope> (a) }
        <domain: "local", opset_import: ["" : 21, "local" : 1]>
        Choose <amount> (p, a) => (b) {
            b = If (p) <
                then_branch = yes () => (float[N] r) {
                    r = local.Leak <slope: float = @amount> (a)
                },
                else_branch = no () => (float[N] r) { r = Neg (a) }
            >
        }""")
    assert_agrees(proto, *({"x": floats(9), "p": p} for p in (True, False)))


def test_overloads():
    proto = parse("""
        g (float[N] x) => (float[N] y) { t = local.F (x) y = local.F:other (t) }
        <domain: "local", opset_import: ["" : 21]> F (a) => (b) { b = Neg (a) }
        <domain: "local", overload: "other", opset_import: ["" : 21]>
        F (a) => (b) { b = Exp (a) }""")
    x = floats(4)
    assert_same(run(load(proto), {"x": from_numpy(x)}), [np.exp(-x)], "overloads")


def test_nested_loops():
    proto = parse("""
        g (int64 n, float[2] x, float[2] w) => (float[2] y, float[N, 2] all) {
            y, all = Loop (n, , x) <body = outer (int64 i, bool c, float[2] v)
                    => (bool d, float[2] u, float[2] seen) {
                d = Identity (c)
                seen = Identity (v)
                u = Loop (i, c, v) <body = inner (int64 j, bool e, float[2] a)
                        => (bool f, float[2] b) {
                    f = Identity (e)
                    t = Mul (a, w)
                    b = Add (t, v)
                }>
            }>
        }""")
    assert_agrees(proto, *({"n": n, "x": floats(2), "w": floats(2)} for n in (0, 1, 4)))


def test_plans_follow_sizes_and_data():
    proto = parse("""
        g (float[N] x) => (int64[K] y) <float zero = {0}, int64 start = {0}, int64 step = {1}> {
            positive = Greater (x, zero)
            found = NonZero (positive)
            some = Size (found)
            all = Size (x)
            twice = Add (all, all)
            end = Add (twice, some)
            y = Range (start, end, step)
        }""")
    assert_agrees(proto, *({"x": floats(2 + i % 3)} for i in range(30)))


@pytest.mark.parametrize(
    "kind",
    [
        "map(int64, float)",
        "seq(seq(float))",
        "sparse_tensor(float[2])",
        "optional(map(int64, float))",
    ],
)
def test_other_types_are_refused(kind):
    with pytest.raises(Exception, match="“x”: only dense tensors"):
        load(parse(f"g ({kind} x) => ({kind} y) {{ y = Identity (x) }}"))


def test_lists_of_graphs_are_refused():
    proto = parse("g (bool p) => (bool y) { y = If (p) }")
    proto.graph.node[0].attribute.append(
        helper.make_attribute("then_branch", [proto.graph], attr_type=AttributeProto.GRAPHS)
    )
    with pytest.raises(Exception, match="“then_branch” has the wrong type"):
        load(proto)


def test_every_element_type_loads_or_is_named():
    supported = {*DTYPES, "float", "double", "bfloat16", "complex64", "complex128"}
    for name, number in TensorProto.DataType.items()[1:]:
        proto = model_of([], initializer=[TensorProto(name="y", data_type=number, dims=[0])])
        if name.lower() in supported:
            load(proto)
        elif name in ("INT4", "UINT4"):
            with pytest.raises(Exception, match="“y” has 4 bits"):
                load(proto)
        else:
            with pytest.raises(Exception, match=f"type {name.lower()} is not supported"):
                load(proto)


def with_defaults(n_other_weights=1, ir_version=10):
    """Its defaults feed a convolution, a shape, a subgraph and an output."""
    proto = parse("""
        g (float[4, 2, 1] w, float[1, 2, 3] x, int64[N] shape, float bias, bool p)
                => (float[A, B] y, float bias) <int64[2] shape = {2, 6}, float bias = {0.5}> {
            c = Conv (x, w)
            s = ReduceMean <keepdims = 0> (others)
            d = Add (c, s)
            r = Reshape (d, shape)
            y = If (p) <
                then_branch = yes () => (float[A, B] t) { t = Add (r, bias) },
                else_branch = no () => (float[A, B] t) { t = Neg (r) }
            >
        }""")
    weights = {"w": floats(4, 2, 1), "others": floats(n_other_weights)}
    proto.graph.initializer.extend(numpy_helper.from_array(x, name) for name, x in weights.items())
    proto.ir_version = ir_version
    return proto


NEEDED = {"x": floats(1, 2, 3), "p": np.array(True)}


@pytest.mark.parametrize("n_other_weights", [1, 1000])
def test_a_given_value_replaces_a_default(n_other_weights):
    proto = with_defaults(n_other_weights)
    changes = [{}, {"w": floats(4, 2, 1)}, {}, {"shape": [4, 3]}, {"shape": [3, 4]}]
    changes += [{"bias": floats(), "w": floats(4, 2, 1)}, {}]
    assert_agrees(proto, *(NEEDED | change for change in changes))

    model = load(proto)
    assert [port.get_name() for port in model.get_inputs()] == ["x", "p"]
    assert [port.get_name() for port in model.get_overridable_inputs()] == ["w", "shape", "bias"]
    tensors = {name: from_numpy(x) for name, x in NEEDED.items()}
    model.run(tensors)["bias"].zero()
    assert model.run(tensors)["bias"].item() == 0.5
    assert model.run(tensors | {"bias": 2})["bias"].item() == 2
    with pytest.raises(Exception, match=r"“w” must be float32 \[4, 2, 1\]"):
        model.run(tensors | {"w": from_numpy(floats(4))})


def test_defaults_that_are_weights_are_held_once():
    proto = parse("""
        g (float[1, 96, 5, 5] x, float[96, 1, 3, 3] depthwise, float[200, 48, 3, 3] grouped,
           float[200, 700] plain, float[700, 700] transposed, uint8[700, 301] bytes, float step)
                => (float[1, 301] y) <float step = {0.01}> {
            a = Conv <group = 96> (x, depthwise)
            b = Conv <group = 2> (a, grouped)
            c = Flatten (b)
            d = MatMul (c, plain)
            e = Gemm <transB = 1> (d, transposed)
            signs = Sign (e)
            levels = Relu (signs)
            q, s, z = DynamicQuantizeLinear (levels)
            i = MatMulInteger (q, bytes, z)
            f = Cast <to = 1> (i)
            both = Mul (s, step)
            y = Mul (f, both)
        }""")
    weights = {
        port.name: floats(*(dim.dim_value for dim in port.type.tensor_type.shape.dim))
        for port in proto.graph.input[1:-2]
    }
    weights["bytes"] = np.random.default_rng(0).integers(0, 256, (700, 301), "uint8")
    proto.graph.initializer.extend(numpy_helper.from_array(x, name) for name, x in weights.items())

    before = GTensor.get_used_memory()
    model = load(proto)
    assert model.get_overridable_inputs()
    assert GTensor.get_used_memory() - before < 1.4 * sum(x.nbytes for x in weights.values())
    x = {"x": floats(1, 96, 5, 5)}
    assert_agrees(proto, x, x | {"step": np.array(2, "float32")})


def test_defaults_that_stay_are_compiled_as_weights():
    tensors = {name: from_numpy(x) for name, x in NEEDED.items()}
    new, old = (load(with_defaults(ir_version=version)) for version in (4, 3))
    nodes = [[node.get_operator() for node in model.profile(tensors)] for model in (new, old)]
    assert nodes[0] == nodes[1]
    assert old.get_overridable_inputs() == []
    with pytest.raises(Exception, match=r"no input “bias”; it takes “x”, “p”"):
        old.run(tensors | {"bias": from_numpy(floats())})
