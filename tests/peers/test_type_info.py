"""The limits of dtypes, promotion and broadcasting, against NumPy and PyTorch."""

import itertools

import numpy as np
import pytest
import torch
from bridge import DTYPES, DType, GLib, GTensor, Tensor, from_numpy

KINDS = ["bool", "signed integer", "unsigned integer", "real floating", "complex floating"]


@pytest.mark.parametrize("name", DTYPES)
def test_name_size_and_kind(name):
    kind = next(kind for kind in KINDS if np.isdtype(np.dtype(name), kind))
    assert GTensor.dtype_get_name(DTYPES[name]) == name
    assert GTensor.dtype_get_size(DTYPES[name]) == np.dtype(name).itemsize
    assert GTensor.dtype_get_kind(DTYPES[name]) == getattr(
        GTensor.DTypeKind, kind.upper().replace(" ", "_")
    )


@pytest.mark.parametrize(
    "name", ["float16", "bfloat16", "float32", "float64", "complex64", "complex128"]
)
def test_finfo(name):
    info = torch.finfo(getattr(torch, name))
    expected = (getattr(DType, info.dtype.upper()), info.eps, info.max, info.smallest_normal)
    assert GTensor.finfo(getattr(DType, name.upper()))[1:] == expected


@pytest.mark.parametrize("name", [name for name in DTYPES if "int" in name])
def test_iinfo(name):
    assert GTensor.iinfo(DTYPES[name])[1:] == (np.iinfo(name).min, np.iinfo(name).max)


def test_promotion_within_a_kind():
    for kinds in ("iu", "fc"):
        names = [name for name in DTYPES if np.dtype(name).kind in kinds]
        for a, b in itertools.product(names, repeat=2):
            promoted = np.promote_types(a, b)
            assert GTensor.can_cast(DTYPES[a], DTYPES[b]) == np.can_cast(a, b)
            if promoted.kind in kinds:
                assert GTensor.promote_types(DTYPES[a], DTYPES[b]) == DTYPES[promoted.name]
            else:
                with pytest.raises(GLib.Error, match="no dtype holds both"):
                    GTensor.promote_types(DTYPES[a], DTYPES[b])


def test_scalars_count_by_their_kind():
    scalars = {
        True: Tensor.new_bool_scalar(True),
        2.5: Tensor.new_scalar(2.5),
        1j: Tensor.new_complex_scalar(0, 1),
    }
    for name, (value, scalar) in itertools.product(("float32", "float64"), scalars.items()):
        array = np.zeros(2, name)
        expected = DTYPES[np.result_type(array, value).name]
        assert GTensor.result_type([from_numpy(array), scalar]) == expected


@pytest.mark.parametrize("shapes", [([], []), ([3, 1], [4]), ([1], [2, 0])])
def test_broadcast_shapes(shapes):
    assert tuple(GTensor.broadcast_shapes(*shapes)) == np.broadcast_shapes(*shapes)
