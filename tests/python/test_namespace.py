"""What the gtensor namespace decides for itself. The peers suite checks the rest."""

import pickle
import sys

import pytest
from bridge import GLib, GTensor
from programs import run

import gtensor as xp


def test_importing_is_light():
    heavy = "{'numpy', 'distributed', 'torch'}"
    process = run(sys.executable, "-c", f"import gtensor, sys; print({heavy} & set(sys.modules))")
    assert (process.stdout, process.stderr) == ("set()\n", "")


def test_files(tmp_path):
    xp.save(tmp_path / "x.npy", xp.arange(3))
    assert xp.load(tmp_path / "x.npy").tolist() == [0, 1, 2]


def test_functions_can_be_pickled():
    for function in (xp.sin, xp.subtract, xp.sum):
        assert pickle.loads(pickle.dumps(function)) is function


def test_inspection():
    info = xp.__array_namespace_info__()
    x = xp.zeros(1, device=info.default_device())
    assert info.devices() == (x.device,)
    assert info.default_dtypes() == {
        "real floating": x.dtype,
        "complex floating": xp.asarray(1j).dtype,
        "integral": xp.arange(1).dtype,
        "indexing": xp.argmax(x).dtype,
    }
    rank = info.capabilities()["max dimensions"]
    assert xp.sum(xp.ones((1,) * rank), axis=()).ndim == rank
    with pytest.raises(ValueError, match=str(rank)):
        xp.ones((1,) * (rank + 1))


def test_copies_and_views():
    x = xp.zeros((2, 3))
    copies = [xp.reshape(x, 6, copy=True), xp.astype(x, x.dtype), xp.roll(x, 1, axis=())]
    views = [xp.reshape(x, 6), xp.squeeze(x, ()), xp.flip(x, axis=()), xp.expand_dims(x, (0, 1))]
    assert not any(each.is_alias_of(x) for each in copies)
    assert all(each.is_alias_of(x) for each in views)
    assert xp.reshape(xp.zeros((0, 2)).T, (0, 5), copy=False).shape == (0, 5)


def test_diagonals_beyond_64_bits():
    assert xp.eye(2, k=2**63).tolist() == xp.eye(2, k=-(2**70)).tolist() == [[0, 0], [0, 0]]
    x = xp.ones((2, 2))
    assert xp.tril(x, k=2**70).equal(x) and xp.triu(x, k=-(2**70)).equal(x)
    assert not xp.any(xp.triu(x, k=2**70)) and not xp.any(xp.tril(x, k=-(2**70)))


def test_isin_inverts():
    assert xp.isin(xp.arange(3), 1, invert=True).tolist() == [True, False, True]


def test_an_array_of_one_number_keeps_its_dtype():
    for number in (xp.full((), 1.0, dtype=xp.float64), xp.asarray(1.0, dtype=xp.float64)):
        assert xp.add(number, xp.ones(2)).dtype == xp.result_type(number, xp.float32) == xp.float64


def test_clip_keeps_the_dtype_unless_floats_bound_integers():
    assert xp.clip(xp.ones(2), xp.zeros(2, dtype=xp.float64)).dtype == xp.float32
    assert xp.clip(xp.arange(2), 0.5).tolist() == [0.5, 1]


def test_sixteen_bit_floats():
    assert xp.isdtype(xp.bfloat16, "real floating")
    assert (xp.finfo(xp.float16).max, xp.finfo(xp.bfloat16).eps) == (65504, 2**-7)


@pytest.mark.parametrize(
    ("call", "kind", "text"),
    [
        (lambda x: xp.zeros(1, device="cuda"), ValueError, "not a device"),
        (lambda x: xp.eye(2, -1), ValueError, "-1 columns"),
        (lambda x: xp.full_like(x, 300, dtype=xp.int8), TypeError, "300 does not fit"),
        (lambda x: xp.broadcast_to(x, (-1, 3)), ValueError, "negative"),
        (lambda x: xp.broadcast_shapes((2,), (3,)), ValueError, "broadcast"),
        (lambda x: xp.reshape(x.T, 6, copy=False), ValueError, "only as a copy"),
        (lambda x: xp.expand_dims(x, 3), IndexError, "rank 3"),
        (lambda x: xp.expand_dims(x, (0, -4)), IndexError, "distinct"),
        (lambda x: xp.squeeze(x, 0), ValueError, "squeeze"),
        (lambda x: xp.take(x, xp.arange(1)), ValueError, "needs an axis"),
        (lambda x: xp.cumulative_sum(x), ValueError, "needs an axis"),
        (lambda x: xp.tensordot(x, x, axes=-1), ValueError, "-1 axes"),
        (lambda x: xp.tensordot(x, x, axes=3), ValueError, "3 axes"),
        (lambda x: xp.nonzero(x[0, 0]), ValueError, "rank 0"),
        (lambda x: xp.isdtype(x.dtype, "float"), ValueError, "'real floating'"),
        (lambda x: xp.finfo(float), TypeError, "not a dtype"),
        (lambda x: xp.iinfo(x), TypeError, "not an integer dtype"),
        (lambda x: xp.add("1", x), TypeError, "a str is not"),
        (lambda x: xp.sum(GTensor.Tensor()), ValueError, "undefined"),
    ],
)
def test_refusals(call, kind, text):
    with pytest.raises(kind, match=text) as caught:
        call(xp.ones((2, 3)))
    assert isinstance(caught.value, GLib.Error)
