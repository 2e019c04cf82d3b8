"""Tensors of more than 2^31 elements. Each takes 2 GiB."""

import pytest
from bridge import DType, Layout, Tensor

LENGTH = 2**31 + 100
LAST = LENGTH - 1
number = Tensor.new_int_scalar


@pytest.fixture(scope="module")
def huge():
    """Zeros, and a 7 at the end."""
    tensor = Tensor.zeros([LENGTH], DType.UINT8, Layout.STRIDED)
    return tensor.index_put("-1", [], number(7), False)


def test_elementwise_and_reductions(huge):
    assert huge.add(number(1)).sum([], False).to_int() == LENGTH + 7
    assert huge.max([], False).to_int() == 7
    assert huge.argmax([], False).to_int() == LAST
    assert huge.reshape([4, -1]).sum([1], False).to_ints() == [0, 0, 0, 7]


def test_searching_and_indexing(huge):
    place = Tensor.new_from_ints([LAST], [1], DType.INT64)
    assert huge.nonzero().to_ints() == [LAST]
    assert huge.topk(1, 0, True)[1].to_ints() == [LAST]
    assert huge.searchsorted(number(7)).to_ints() == [LAST]
    assert huge.index_select(0, place).to_ints() == [7]
    assert huge.index("?", [huge.gt(number(0))]).to_ints() == [7]


def test_copies(huge):
    assert huge.flip([0]).contiguous().index(":2", []).to_ints() == [7, 0]
    assert Tensor.cat([huge, huge.index("-2:", [])], 0).index("-3:", []).to_ints() == [7, 0, 7]
