"""Compares operators with a reference on every combination of the awkward values of a dtype."""

import itertools

import numpy as np
from bridge import Tensor, from_numpy, to_numpy

MAGNITUDES = [0.0, 0.5, 1.0, 2.0, 3.0, np.inf]
REAL_FLOATS = ["float16", "float32", "float64"]


def awkward(dtype):
    match np.dtype(dtype).kind:
        case "f":
            return np.array([np.nan, *MAGNITUDES, *(-each for each in MAGNITUDES)], dtype)
        case "c":
            parts = awkward("float64")
            return np.array([complex(*pair) for pair in itertools.product(parts, parts)], dtype)
        case _:
            info = np.iinfo(dtype)
            near = [info.min, 0, info.bits, info.max]
            values = {each + step for each in near for step in range(-3, 4)}
            return np.array(sorted(v for v in values if info.min <= v <= info.max), dtype)


def run(op, *args):
    """Calls an operator with arrays for tensors."""
    values = (from_numpy(each) if isinstance(each, np.ndarray) else each for each in args)
    return to_numpy(getattr(Tensor, op)(*values))


def assert_same(actual, expected, signed_zeros=True):
    """Near enough where finite, and the same NaNs, infinities and zeros in each part."""
    assert actual.dtype == expected.dtype
    if expected.dtype.kind == "c":
        # The sign of one part is unspecified where the other is NaN.
        is_free = np.isnan(expected)
        for part in (np.real, np.imag):
            a, e = (np.where(is_free, abs(part(z)), part(z)) for z in (actual, expected))
            assert_same(a, e, signed_zeros)
    elif expected.dtype.kind == "f":
        np.testing.assert_allclose(actual, expected, rtol=8 * np.finfo(expected.dtype).eps)
        if signed_zeros:
            is_zero = expected == 0
            np.testing.assert_array_equal(
                np.signbit(actual[is_zero]), np.signbit(expected[is_zero])
            )
    else:
        np.testing.assert_array_equal(actual, expected)


def assert_agrees(op, reference, *dtypes, signed_zeros=True):
    """One dtype for each operand. The last operand also goes in as one scalar after another."""
    operands = [awkward(dtype) for dtype in dtypes]
    grids = np.meshgrid(*operands, indexing="ij")
    with np.errstate(all="ignore"):
        expected = reference(*grids)
    assert_same(run(op, *grids), expected, signed_zeros)
    if len(operands) == 2 and operands[1].dtype.kind != "c":
        for i, scalar in enumerate(operands[1]):
            assert_same(run(op, operands[0], np.array(scalar)), expected[:, i], signed_zeros)


def special_check(op, reference, dtypes, arity=1, signed_zeros=True):
    """The function for a check() of an operator whose operands have one dtype."""

    def function():
        for dtype in dtypes:
            assert_agrees(op, reference, *[dtype] * arity, signed_zeros=signed_zeros)

    return function
