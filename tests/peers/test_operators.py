"""Runs every operator against NumPy or PyTorch, over its dtypes and the layouts of its inputs."""

import importlib
import json
import os
from pathlib import Path

import numpy as np
import pytest
import torch
from bridge import DType, GTensor, from_numpy, to_numpy
from case_table import CASES, CHECKS, MayBeEmpty, T
from gi.module import get_introspection_module
from programs import BUILD

for module in sorted((Path(__file__).parent / "cases").glob("*.py")):
    importlib.import_module(f"cases.{module.stem}")

OPERATORS = json.loads((BUILD / "gtensor/ops/operators.json").read_text())
INTROSPECTED = get_introspection_module("GTensor")
ISA = os.environ.get("GTENSOR_ISA", GTensor.get_instruction_set())
LAYOUTS = ["contiguous", "transposed", "stepped", "reversed", "broadcast", "empty", "dnnl"]
DNNL_DTYPES = ["float32", "bfloat16", "float16", "int8", "uint8"]
HALVES = ["float16", "bfloat16"]
# Of the largest magnitude in the result.
TOLERANCES = {"float16": 1e-3, "bfloat16": 8e-3, "float32": 2e-6, "complex64": 2e-6}
DOUBLE_TOLERANCE = 1e-13
STEP = 1e-6
# Where a case's own range leaves the operator's domain, its gradient is checked on one of these.
DOMAINS = [None, (0.1, 0.9), (1.1, 3)]

pytestmark = pytest.mark.skipif(
    GTensor.get_instruction_set() != ISA, reason=f"this processor has no {ISA}"
)


def rounded(values, dtype):
    """The values as a 16-bit float holds them, in float32."""
    return torch.tensor(values).to(getattr(torch, dtype)).float().numpy()


def random_values(rng, spec, sizes, dtype):
    if dtype in HALVES:
        return rounded(random_values(rng, spec, sizes, "float32"), dtype)
    match np.dtype(dtype).kind:
        case "b":
            values = rng.random(sizes) < 0.5
        case "i":
            values = rng.integers(spec.low, spec.high, sizes, endpoint=True)
        case "u":
            values = rng.integers(max(spec.low, 0), spec.high, sizes, endpoint=True)
        case "f":
            values = rng.uniform(spec.low, spec.high, sizes)
        case _:
            values = rng.uniform(spec.low, spec.high, (*sizes, 2)) @ np.array([1, 1j])
    return np.asarray(values, dtype)


def make_input(rng, spec, dtype, layout):
    """Returns the same elements as an array and as a tensor in that layout."""
    dtype = spec.dtype or dtype
    sizes = [0 if layout == "empty" and isinstance(n, MayBeEmpty) else int(n) for n in spec.sizes]
    if layout == "broadcast" and (spec.hermitian or spec.boost):
        layout = "contiguous"  # Equal columns would make it singular.
    base_sizes, view_of = {
        "transposed": (sizes[::-1], np.transpose),
        "stepped": ([2 * n for n in sizes], lambda a: a[(slice(1, None, 2),) * a.ndim]),
        "reversed": (sizes, np.flip),
        "broadcast": ([*sizes[:-1], 1], lambda a: np.broadcast_to(a, sizes)),
    }.get(layout if sizes else None, (sizes, np.asarray))

    base = random_values(rng, spec, base_sizes, dtype)
    array = view_of(base)
    if spec.hermitian or spec.boost:
        values = array + array.conj().mT if spec.hermitian else array
        values = values + spec.boost * np.eye(*sizes[-2:], dtype=array.dtype)
        array[...] = rounded(values, dtype) if dtype in HALVES else values
    offset = (array.ctypes.data - base.ctypes.data) // base.itemsize if array.size else 0
    strides = [stride // base.itemsize for stride in array.strides]
    tensor = from_numpy(base).cast(getattr(DType, dtype.upper())).as_strided(sizes, strides, offset)
    if layout == "dnnl" and dtype in DNNL_DTYPES:
        tensor = tensor.to_dnnl()
    return array.copy(), tensor


def split_inputs(value, make):
    """Returns an argument as the reference takes it and as GTensor does."""
    if isinstance(value, T):
        return make(value)
    if isinstance(value, list) and any(isinstance(each, T) for each in value):
        return tuple(map(list, zip(*map(make, value), strict=True)))
    return value, value


def as_argument(param, value):
    if param["type"] == "dtype":
        return getattr(DType, value.upper())
    if param["enum"]:
        return getattr(getattr(GTensor, param["type"]), value.upper())
    return None if isinstance(value, str) and value == "none" else value


def call_natively(op, args, named):
    """Through the extension, which has defaults of its own."""
    named = {
        key: None if isinstance(value, str) and value == "none" else value
        for key, value in named.items()
    }
    return getattr(GTensor.Tensor, op)(*map(as_argument, OPERATORS[op]["args"], args), **named)


def call_introspected(op, args, named):
    """Through the typelib, as every other language does."""
    params = OPERATORS[op]["args"]
    values = [*args, *(named.get(each["name"], each["default"]) for each in params[len(args) :])]
    return getattr(INTROSPECTED.Tensor, op)(*map(as_argument, params, values))


def compare(tensor, expected, dtype, slack):
    expected = np.asarray(expected)
    expected_dtype = expected.dtype.name
    if dtype in HALVES and expected_dtype == "float32":
        expected, expected_dtype = rounded(expected, dtype), dtype
    actual = to_numpy(tensor)

    assert tensor.get_dtype() == getattr(DType, expected_dtype.upper())
    assert actual.shape == expected.shape
    if expected.dtype.kind in "fc":
        tolerance = TOLERANCES.get(expected_dtype, DOUBLE_TOLERANCE) * max(slack, 1)
        scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
        np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * scale)
    elif slack:
        np.testing.assert_allclose(actual.astype(float), expected, rtol=0, atol=slack)
    else:
        np.testing.assert_array_equal(actual, expected)


def run_case(case, dtype, layout):
    rng = np.random.default_rng(0)

    def make(spec):
        return make_input(rng, spec, dtype, layout)

    args = [split_inputs(value, make) for value in case.args]
    named = {key: split_inputs(value, make) for key, value in case.named.items()}
    with np.errstate(all="ignore"):
        expected = case.reference(*(a for a, _ in args), **{k: a for k, (a, _) in named.items()})
    call = call_natively if layout in ("contiguous", "empty") else call_introspected
    results = call(case.op, [t for _, t in args], {key: t for key, (_, t) in named.items()})

    if not isinstance(results, tuple | list):
        results, expected = [results], [expected]
    if case.settle:
        pairs = zip(case.settle(*map(to_numpy, results)), results, strict=True)
        results = [from_numpy(values).cast(tensor.dtype) for values, tensor in pairs]
        expected = case.settle(*expected)
    for tensor, values in zip(results, expected, strict=True):
        compare(tensor, values, dtype, case.slack)


def layouts_for(case, dtype):
    takes_dnnl = (
        GTensor.has_dnnl() and dtype in DNNL_DTYPES and OPERATORS[case.op]["opaque"] != "refuse"
    )
    return [layout for layout in LAYOUTS if layout != "dnnl" or takes_dnnl]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.op)
def test_operator(case):
    if case.op == "to_dnnl" and not GTensor.has_dnnl():
        pytest.skip("built without oneDNN")
    for dtype in case.dtypes:
        for layout in layouts_for(case, dtype):
            try:
                run_case(case, dtype, layout)
            except Exception as error:
                error.add_note(f"with {dtype}, {layout}")
                raise


def run_with_inputs(case, inputs):
    """The case's float64 results, given a tensor for each T in order."""
    remaining = iter(inputs)

    def fill(value):
        return split_inputs(value, lambda _: (None, next(remaining)))[1]

    results = call_natively(
        case.op, [*map(fill, case.args)], {k: fill(v) for k, v in case.named.items()}
    )
    results = results if isinstance(results, tuple | list) else [results]
    return [each for each in results if each.dtype == DType.FLOAT64]


def specs_of(case):
    values = [*case.args, *case.named.values()]
    items = [item for value in values for item in (value if isinstance(value, list) else [value])]
    return [item for item in items if isinstance(item, T)]


def find_point(rng, case, layout):
    """Inputs whose results are finite, with those of float64 as leaves, and the results."""
    for domain in DOMAINS:
        inputs = []
        for spec in specs_of(case):
            if domain and spec.dtype in (None, "float64"):
                spec = T(*spec.sizes, low=domain[0], high=domain[1])
            inputs.append(make_input(rng, spec, "float64", layout)[1].detach())
            inputs[-1].requires_grad = inputs[-1].dtype == DType.FLOAT64
        results = run_with_inputs(case, inputs)
        if all(np.isfinite(to_numpy(each)).all() for each in results):
            return inputs, results
    return inputs, []


def check_slopes(rng, function, inputs, outputs, make_direction):
    """Compares each leaf's derivative in a random direction. Returns how many leaves there were."""
    weights = [rng.uniform(-1, 1, each.shape) for each in outputs]
    pairs = zip(outputs, weights, strict=True)
    sum((output * from_numpy(weight)).sum() for output, weight in pairs).backward()

    def terms_at(position, shift):
        moved = [each.detach() for each in inputs]
        moved[position] = from_numpy(to_numpy(moved[position]) + shift)
        pairs = zip(function(moved), weights, strict=True)
        return np.concatenate([np.ravel(to_numpy(output) * weight) for output, weight in pairs])

    leaves = [i for i, each in enumerate(inputs) if each.requires_grad]
    for i in leaves:
        direction = make_direction(i)
        ahead, behind = terms_at(i, STEP * direction), terms_at(i, -STEP * direction)
        slopes = (ahead - behind) / (2 * STEP)
        actual = 0 if inputs[i].grad is None else (to_numpy(inputs[i].grad) * direction).sum()
        tolerance = 1e-5 * np.linalg.norm(slopes) + 1e-8 * (np.linalg.norm(ahead) + 1)
        assert abs(actual - slopes.sum()) <= tolerance, f"input {i}"
    return len(leaves)


def differentiate(function, n_inputs, leaves, create_graph):
    """The gradients of the leaves, as a function of the inputs and then the outputs' gradients."""

    def gradients(tensors):
        for i in leaves:
            tensors[i].requires_grad = True
        pairs = zip(function(tensors[:n_inputs]), tensors[n_inputs:], strict=True)
        # The last term reaches the leaves that the operator ignores.
        total = sum((a * b).sum() for a, b in pairs) + sum(tensors[i].sum() * 0 for i in leaves)
        return total.compute_gradients([tensors[i] for i in leaves], create_graph=create_graph)

    return gradients


def check_gradients(case, layout, order):
    """Checks derivatives of an order against differences of those of the order below."""
    rng = np.random.default_rng(0)
    inputs, outputs = find_point(rng, case, layout)
    if not (outputs and any(each.requires_grad for each in inputs)):
        return 0

    specs = specs_of(case)
    recorded = differenced = lambda tensors: run_with_inputs(case, tensors)
    for _ in range(order - 1):
        leaves = [i for i, each in enumerate(inputs) if each.requires_grad]
        differenced = differentiate(recorded, len(inputs), leaves, create_graph=False)
        recorded = differentiate(recorded, len(inputs), leaves, create_graph=True)
        for output in outputs:
            inputs.append(from_numpy(rng.uniform(-1, 1, output.shape)))
            inputs[-1].requires_grad = True
        outputs = recorded(inputs)
        for output, plain in zip(outputs, differenced(inputs), strict=True):
            np.testing.assert_allclose(to_numpy(output), to_numpy(plain), rtol=1e-9, atol=1e-9)

    def make_direction(i):
        if i >= len(specs):
            return rng.uniform(-1, 1, inputs[i].shape)
        # In the same layout, so that elements that share memory stay tied.
        spec = T(*specs[i].sizes, low=-1, high=1, hermitian=specs[i].hermitian)
        return make_input(rng, spec, "float64", layout)[0]

    try:
        return check_slopes(rng, differenced, inputs, outputs, make_direction)
    except AssertionError as error:
        error.add_note(f"with {layout}, {case.args}, {case.named}")
        raise


DIFFERENTIABLE = sorted(name for name, op in OPERATORS.items() if op["gradient"] != "none")
# These write in place or have no float64 result. test_autograd.py has their gradients.
WITHOUT_DIFFERENCES = {
    *("fill", "zero", "copy", "copy_from", "stop_gradient", "index_put", "to_dnnl"),
    *("to_sparse_coo", "to_sparse_csr", "coalesce"),
    # Complex, which their cases show to be refused.
    *("fft", "ifft", "rfft", "fftn", "ifftn", "rfftn", "irfftn", "ihfft", "stft", "istft"),
    *("eig", "eigvals"),
    *("cached_attention", "dequantize"),  # float32 only
}


@pytest.mark.skipif(
    os.environ.get("GTENSOR_ISA", "baseline") != "baseline", reason="one instruction set is enough"
)
@pytest.mark.parametrize("op", [op for op in DIFFERENTIABLE if op not in WITHOUT_DIFFERENCES])
@pytest.mark.parametrize("order", [1, 2, 3])
def test_gradient(op, order):
    cases = [case for case in CASES if case.op == op and {"float32", "float64"} & {*case.dtypes}]
    layouts = [layout for layout in LAYOUTS if layout != "dnnl"] if order < 3 else ["transposed"]
    assert sum(check_gradients(case, layout, order) for case in cases for layout in layouts) > 0


def test_every_operator_has_a_case():
    assert set(OPERATORS) == {case.op for case in CASES + CHECKS}


@pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.op)
def test_check(check):
    check.function()
