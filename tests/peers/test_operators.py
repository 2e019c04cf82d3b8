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
    base_sizes, view_of = {
        "transposed": (sizes[::-1], np.transpose),
        "stepped": ([2 * n for n in sizes], lambda a: a[(slice(1, None, 2),) * a.ndim]),
        "reversed": (sizes, np.flip),
        "broadcast": ([*sizes[:-1], 1], lambda a: np.broadcast_to(a, sizes)),
    }.get(layout if sizes else None, (sizes, np.asarray))

    base = random_values(rng, spec, base_sizes, dtype)
    array = view_of(base)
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


def test_every_operator_has_a_case():
    assert set(OPERATORS) == {case.op for case in CASES + CHECKS}


@pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.op)
def test_check(check):
    check.function()
