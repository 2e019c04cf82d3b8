"""The gtensor namespace and its table in the manual, against the standard's reference library."""

import inspect
import re

import array_api_strict
import numpy as np
import pytest
from bridge import GTensor, Tensor
from programs import SOURCE

import gtensor

MANUAL = (
    (SOURCE / "doc/array-api.md").read_text().partition("## The same functions as operators")[2]
)
ROWS = [line.split("|")[1:3] for line in MANUAL.splitlines() if line.startswith("| `")]
STANDARD = {
    name: value
    for name, value in vars(array_api_strict).items()
    if inspect.isfunction(value) and not name.startswith("_") and "array_api_strict" not in name
}
ELEMENTWISE = [
    name
    for name, function in STANDARD.items()
    if "elementwise" in function.__module__ and name != "clip"
]

RANDOM = np.random.default_rng(0)
ARRAYS = {
    "x": RANDOM.normal(size=(2, 3, 4)).astype(np.float32),
    "m": RANDOM.normal(size=(4, 3)),
    "z": (RANDOM.normal(size=4) + 1j * RANDOM.normal(size=4)).astype(np.complex64),
    "i": np.array([[3, 0, 100], [100, 3, 0]], np.int8),
    "u": np.array([2, 0, 1, 2], np.uint8),
    "k": np.array([2, 0, 1]),
    "s": np.array([[4.0, 1, 0], [1, 3, 1], [0, 1, 5]]),
    "none": np.zeros((0, 2)),
    "one": np.array(2.5),
}
# Each is evaluated with the names of a namespace, and with those arrays.
CALLS = """
    arange(5); arange(5, 1, -2, dtype=int8); linspace(0, 1, 4, endpoint=False, dtype=float32)
    eye(2, 3, k=1, dtype=int16); eye(2, 0, dtype=bool); full((2, 1), 7); full(2, True)
    full(1, 2**64 - 1, dtype=uint64); full_like(i, 5); ones_like(z); zeros_like(x, dtype=uint8)
    ones(3, dtype=int32); zeros((), dtype=complex128); empty((2, 3)).shape; empty_like(i).shape
    meshgrid(k, k[:2]); meshgrid(k, k[:2], indexing="ij"); tril(x, k=-1); triu(x, k=1)

    astype(i, float32); astype(i, int8) is i; astype(i, int8, copy=False) is i; can_cast(u, int16)
    can_cast(int64, uint64); isdtype(uint8, ("bool", "integral")); isdtype(float32, float64)
    isdtype(bool, "numeric"); zeros(1, dtype=result_type(i, uint8, 1))
    zeros(1, dtype=result_type(float32, 1j)); finfo(z).eps; finfo(complex128).bits; finfo(x).min
    finfo(float64).smallest_normal; iinfo(uint64).max; iinfo(i).min; iinfo(i).bits

    subtract(1, i); divide(2.0, x); less(3, i); pow(2, u); maximum(x, 0.0); logical_or(True, i > 3)
    bitwise_xor(2**63, astype(u, uint64)); clip(x, -0.5, 0.5); clip(i, max=50); clip(x)

    broadcast_arrays(i, k); broadcast_shapes(); broadcast_shapes((2, 1), (3,), (4, 1, 1))
    broadcast_to(k, (2, 3)); concat([i, i], axis=-1); concat([i, u], axis=None)
    stack([k, k], axis=1); unstack(i, axis=1); expand_dims(i, axis=-1)
    expand_dims(i, axis=(3, 0, -3)); squeeze(x[:1, ...], 0); squeeze(x[:1, ...], ()); flip(x)
    flip(x, axis=(0, -1)); flip(x, axis=()); moveaxis(x, 0, -1); moveaxis(x, (0, 1), (2, 0))
    permute_dims(x, (2, 0, 1)); reshape(x.mT, (-1, 2)); repeat(i, 2); reshape(x, (4, 6), copy=False)
    repeat(one, 2); repeat(i, k, axis=1); roll(x, 5); roll(x, (1, -1), axis=(1, 2))
    roll(x, 1, axis=(0, 2)); roll(x, 1, axis=()); tile(i, (2, 1, 2))

    matmul(x, m); matrix_transpose(x); tensordot(x, m.T); tensordot(k, k, axes=0); vecdot(z, z)
    tensordot(x, m, axes=((2, 1), (0, 1))); vecdot(x, m.T, axis=-2)

    sum(i); sum(u); sum(i, dtype=int8); sum(i, axis=0, dtype=float32); sum(i, axis=())
    sum(none, axis=()); prod(i, axis=-1, keepdims=True); prod(u, dtype=uint8); mean(x, axis=(0, 2))
    var(x); var(x, axis=()); std(x, axis=1); std(x, correction=1); max(x, axis=0)
    min(x, keepdims=True); max(one, axis=()); argmax(x); argmin(x, axis=1, keepdims=True)
    all(i, axis=()); any(none); count_nonzero(i, axis=0); cumulative_sum(u)
    cumulative_sum(i, axis=0, dtype=int8); cumulative_prod(x, axis=1, include_initial=True)
    diff(x, axis=1, n=2, prepend=x)

    take(u, k); take(i, k, axis=1); take_along_axis(x, argsort(x)); where(i > 3, 1, i); nonzero(i)
    searchsorted(sort(k), 1, side="right"); searchsorted(k, k, sorter=argsort(k)); isin(3, i)
    isin(i, u); sort(x, axis=1, descending=True); argsort(u, descending=True); unique_all(i)
    unique_counts(i); unique_inverse(i); sort(unique_values(i)); unique_all(i)._fields
    unique_counts(i)._fields; unique_inverse(i)._fields

    fft.fft(z, n=5); fft.ifft(z, norm="ortho"); fft.rfft(x, axis=1); fft.irfft(z, n=7); fft.hfft(z)
    fft.ihfft(m, axis=0); fft.fftn(z); fft.ifftn(z, s=(3,), axes=(0,)); fft.rfftn(x, axes=(2, 0))
    fft.irfftn(z); fft.fftfreq(5, d=0.5, dtype=float32); fft.rfftfreq(4, dtype=float64)
    fft.fftshift(x); fft.ifftshift(x, axes=1); fft.fftshift(x, axes=())

    linalg.solve(s, s[0, :]); linalg.inv(s); linalg.det(s); linalg.slogdet(s); linalg.cholesky(s)
    linalg.cholesky(s, upper=True); linalg.qr(m); linalg.qr(m, mode="complete")
    linalg.eigh(s).eigenvalues; linalg.eigvalsh(s); sort(real(linalg.eig(s).eigenvalues))
    sort(real(linalg.eigvals(s))); linalg.svd(m).S; linalg.svd(m).U.shape; linalg.svdvals(x)
    linalg.svd(x, full_matrices=False).Vh.shape; linalg.pinv(m); linalg.pinv(m, rtol=0.5)
    linalg.matrix_rank(x); linalg.matrix_rank(m, rtol=0.5); linalg.matrix_power(s, -2)
    linalg.matrix_norm(x); linalg.matrix_norm(x, ord=-inf, keepdims=True); linalg.vector_norm(x)
    linalg.matrix_norm(m, ord="nuc"); linalg.vector_norm(x, axis=(0, 2), ord=3, keepdims=True)
    linalg.diagonal(x, offset=1); linalg.trace(i); linalg.trace(i, offset=1, dtype=int8)
    linalg.cross(m, m[0, :]); linalg.outer(k, k); linalg.slogdet(s)._fields; linalg.qr(m)._fields

    e; pi; inf; newaxis; isnan(asarray(nan))
"""


def evaluate(namespace, expression):
    arrays = {name: namespace.asarray(array) for name, array in ARRAYS.items()}
    extensions = {"fft": namespace.fft, "linalg": namespace.linalg}
    return eval(expression, vars(namespace) | extensions | arrays)


def assert_same(ours, theirs):
    if isinstance(theirs, tuple):
        assert isinstance(ours, tuple)
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    elif hasattr(theirs, "__dlpack__"):
        assert isinstance(ours, Tensor)
        ours, theirs = np.from_dlpack(ours), np.from_dlpack(theirs)
        tolerance = 1e-5 if theirs.dtype.kind in "fc" else 0
        np.testing.assert_allclose(ours, theirs, tolerance, tolerance, strict=True)
    else:
        assert (type(ours), ours) == (type(theirs), theirs)


@pytest.mark.parametrize("call", re.split(r"\s*[;\n]\s*", CALLS.strip()))
def test_call(call):
    assert_same(evaluate(gtensor, call), evaluate(array_api_strict, call))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", ELEMENTWISE)
def test_elementwise(name):
    operands = {"bitwise": ("u", "flip(u)"), "logical": ("u > 0", "u > 1"), "imag": ("z",)}.get(
        name.partition("_")[0], ("x", "flip(x, axis=1)")
    )
    call = f"{name}({', '.join(operands[: len(parameters(STANDARD[name]))])})"
    assert_same(evaluate(gtensor, call), evaluate(array_api_strict, call))


def parameters(function):
    return [*inspect.signature(function).parameters.values()]


def test_keywords():
    def keywords(function):
        return {
            each.name
            for each in parameters(function)
            if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
        }

    assert {name: keywords(getattr(gtensor, name)) for name in STANDARD} == {
        name: keywords(function) for name, function in STANDARD.items()
    }


@pytest.mark.parametrize("kind", [None, "numeric", "integral", ("bool", "complex floating")])
def test_listed_dtypes(kind):
    names = array_api_strict.__array_namespace_info__().dtypes(kind=kind)
    assert gtensor.__array_namespace_info__().dtypes(kind=kind) == {
        name: getattr(gtensor, name) for name in names
    }


def names_in(cell):
    return re.findall(r"`(?:GTensor\.)?(\w+)`", cell)


def test_every_function_is_an_operator_or_in_the_manual():
    renamed = {name for theirs, _ in ROWS for name in names_in(theirs)}
    assert renamed <= STANDARD.keys()
    assert STANDARD.keys() - renamed - set(GTensor.list_operators()) == {"from_dlpack"}


def test_the_manual_names_what_exists():
    for theirs, ours in ROWS:
        for name in names_in(ours) or names_in(theirs):
            assert hasattr(Tensor, name) or hasattr(GTensor, name), name
