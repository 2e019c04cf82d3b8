import numpy as np
import pytest
from bridge import DTYPES, DType, GLib, Tensor, to_numpy
from case_table import N, T, case, check

SOME = ["bool", "float16", "float32", "int64", "complex128"]
ONCE = ["float32"]

case("full", np.full, [2, 0, 3], T(), dtypes=SOME)
case("full", np.full, [2, 40], T(40), dtypes=SOME)
case("full", np.full, [3], T(low=0), "uint8", dtypes=ONCE)
case("empty_like", np.empty_like, T(2, 0), dtypes=SOME)
case("empty_like", np.empty_like, T(0), "int8", dtypes=ONCE)
case("full_like", np.full_like, T(N, 4), T(), dtypes=SOME)
case("full_like", np.full_like, T(N, 4), T(dtype="int8"), "float64", dtypes=ONCE)

case("eye", lambda n: np.eye(n, dtype=np.float32), 4, dtypes=ONCE)
for sizes in ((3, 5, 1), (5, 3, -2), (2, 2, 9), (0, 3, 0)):
    case("eye", np.eye, *sizes, "int16", dtypes=ONCE)

for vectors in ([T(N), T(4, dtype="int8"), T(2)], [T(5)], [T(), T(2)]):
    for order in ("xy", "ij"):
        case(
            "meshgrid",
            lambda v, order: np.meshgrid(*v, indexing=order),
            vectors,
            order,
            dtypes=ONCE,
        )

for op in ("tril", "triu"):
    for diagonal in (0, 2, -1, 99, -99):
        case(op, getattr(np, op), T(2, N, 5), diagonal, dtypes=SOME)
    case(op, getattr(np, op), T(3, 171, 150), -3, dtypes=ONCE)


def scalar(value):
    if isinstance(value, complex):
        return Tensor.new_complex_scalar(value.real, value.imag)
    return Tensor.new_int_scalar(value) if isinstance(value, int) else Tensor.new_scalar(value)


def arange(*args, dtype=None):
    tensors = [*map(scalar, args), None, None][:3]
    return to_numpy(Tensor.arange(*tensors, DTYPES.get(dtype, DType.DEFAULT)))


@check("arange")
def integers_are_exact():
    top = 2**63 - 1
    for args in ((5,), (-3,), (2, 100_003, 1), (9, -9, -4), (top - 5, top), (-top, top, top // 2)):
        np.testing.assert_array_equal(arange(*args), np.array(range(*args), np.int64), strict=True)
    for dtype in ("uint8", "int32", "float16", "float32", "complex64"):
        expected = np.arange(255, -1, -1).astype(dtype)
        np.testing.assert_array_equal(arange(255, -1, -1, dtype=dtype), expected, strict=True)
    with pytest.raises(GLib.Error, match="256 does not fit in uint8"):
        arange(257, dtype="uint8")


@check("arange")
def floats_come_from_their_index():
    for args in ((0, 1, 0.1), (1.5, -7000, -0.1), (0.0, 9, 2), (1, 0.5, 1), (0, 1e-300, 1e300)):
        expected = args[0] + np.arange(len(np.arange(*args)), dtype=np.float64) * args[2]
        np.testing.assert_array_equal(arange(*args, dtype="float64"), expected, strict=True)
        np.testing.assert_array_equal(arange(*args), expected.astype(np.float32), strict=True)
    for args in ((0, np.inf), (np.nan,), (0, 1, 0.0), (0, 1e300), (1j,), (-(2**63), 2**63 - 1)):
        with pytest.raises(GLib.Error):
            arange(*args)


@check("linspace")
def matches_numpy_exactly():
    for ends in ((-1, 1), (0.1, 1e9), (3, 3), (1 + 2j, -3.5)):
        for steps in (0, 1, 2, 11, 70_001):
            for endpoint in (True, False):
                expected = np.linspace(*np.real(ends), steps, endpoint)
                if np.iscomplexobj(ends):
                    expected = expected + 1j * np.linspace(*np.imag(ends), steps, endpoint)
                args = (*map(scalar, ends), steps, endpoint)
                wide = Tensor.linspace(*args, DTYPES[expected.dtype.name])
                np.testing.assert_array_equal(to_numpy(wide), expected, strict=True)
                narrow = expected.astype(np.complex64 if np.iscomplexobj(ends) else np.float32)
                default = Tensor.linspace(*args, DType.DEFAULT)
                np.testing.assert_array_equal(to_numpy(default), narrow, strict=True)


@check("full")
def plain_numbers_give_the_default_dtypes():
    values = (Tensor.new_bool_scalar(True), scalar(2), scalar(2.5), scalar(1 - 2j))
    expected = (np.bool(True), np.int64(2), np.float32(2.5), np.complex64(1 - 2j))
    for value, element in zip(values, expected, strict=True):
        result = to_numpy(Tensor.full([2], value, DType.DEFAULT))
        np.testing.assert_array_equal(result, np.full(2, element), strict=True)
