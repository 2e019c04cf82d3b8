"""Random subscripts, and indexing large enough for threads, against NumPy."""

import numpy as np
import pytest
from bridge import GLib, GTensor, from_numpy, to_numpy


def random_item(rng, sizes):
    """An item for the dimensions of these sizes, and how many it covers. Some are out of range."""
    size = sizes[0] if sizes else 1
    match rng.integers(9):
        case 0:
            return int(rng.integers(-size, size + 1)), 1
        case 1 | 2 | 3:
            bounds = [rng.choice([None, int(rng.integers(-6, 7))]) for _ in range(2)]
            return slice(*bounds, rng.choice([None, 1, 2, -1, -3])), 1
        case 4:
            return (None, 0) if rng.random() < 0.5 else (..., int(rng.integers(len(sizes) + 1)))
        case 5:
            rank = int(rng.integers(min(len(sizes), 3) + 1))
            return np.asarray(rng.random(sizes[:rank]) < 0.6), rank
        case _:
            shape = [(2,), (3, 1), (1,), (1, 1, 2), (), (0,)][rng.integers(6)]
            return np.asarray(rng.integers(-size, max(size + (rng.random() < 0.1), 1), shape)), 1


def random_key(rng, sizes):
    items, dim = [], 0
    while rng.random() < (0.85 if dim < len(sizes) else 0.2):
        item, n_dims = random_item(rng, sizes[dim:])
        items.append(item)
        dim += n_dims
    return tuple(items)


def spelt(key):
    def spell(item):
        if isinstance(item, slice):
            return ":".join("" if n is None else str(n) for n in (item.start, item.stop, item.step))
        return "?" if isinstance(item, np.ndarray) else "..." if item is ... else str(item)

    return ", ".join(map(spell, key)), [from_numpy(i) for i in key if isinstance(i, np.ndarray)]


def random_pair(rng):
    sizes = rng.choice([0, 1, 2, 3, 4], rng.integers(5), p=[0.04, 0.16, 0.3, 0.3, 0.2])
    array = np.asarray(rng.integers(0, 1000, sizes))
    order = rng.permutation(array.ndim).tolist()
    tensor = from_numpy(array).permute(order)
    if array.ndim > 0 and rng.random() < 0.5:
        return np.flip(array.transpose(order), 0), tensor.flip([0])
    return array.transpose(order), tensor


@pytest.mark.filterwarnings("error:Out of bound index:DeprecationWarning")
def test_random_subscripts():
    rng = np.random.default_rng(0)
    n_valid = 0
    for _ in range(3000):
        array, tensor = random_pair(rng)
        key = random_key(rng, array.shape)
        note = f"{array.shape}{key}"
        try:
            expected = array[key]
        except (IndexError, DeprecationWarning):
            with pytest.raises(GLib.Error):
                tensor.index(*spelt(key))
            with pytest.raises(IndexError):
                tensor[key]
            continue
        n_valid += 1
        result = tensor.index(*spelt(key))
        np.testing.assert_array_equal(to_numpy(result), expected, note, strict=True)
        np.testing.assert_array_equal(tensor[key], expected, note, strict=True)

        values = np.asarray(
            rng.integers(0, 1000, expected.shape[rng.integers(expected.ndim + 1) :])
        )
        accumulate = rng.random() < 0.5
        if accumulate:
            tensor.index_put(*spelt(key), values, accumulate=True)
        else:
            tensor[key] = values
        # NumPy leaves the order of repeated writes open, so they are made one by one.
        places = np.arange(array.size).reshape(array.shape)[key]
        flat = array.flatten()
        for place, value in np.broadcast(places, values):
            flat[place] = value + accumulate * flat[place]
        np.testing.assert_array_equal(to_numpy(tensor).ravel(), flat, note)
    assert n_valid > 1000


@pytest.fixture(params=[1, 2, 5])
def threads(request):
    GTensor.set_num_threads(request.param)
    yield
    GTensor.set_num_threads(0)


@pytest.mark.parametrize(
    ("sizes", "dim", "count"),
    [
        ((600_000,), 0, 200_000),
        ((50,), 0, 99_999),
        ((70, 33), 0, 5000),
        ((9, 3000), 0, 60),
        ((400, 50), 1, 500),
        ((999, 3), 0, 40_000),
    ],
)
def test_sums_are_in_order_at_any_thread_count(threads, sizes, dim, count):
    rng = np.random.default_rng(1)
    array = rng.standard_normal(sizes, np.float32)
    index = rng.integers(-sizes[dim], sizes[dim], count)
    picked = np.take(array, index, dim)
    source = rng.standard_normal(picked.shape, np.float32)
    tensor, key = from_numpy(array), (slice(None),) * dim + (index,)

    np.testing.assert_array_equal(to_numpy(tensor.index_select(dim, from_numpy(index))), picked)
    summed = tensor.index_add(dim, from_numpy(index), from_numpy(source))
    np.add.at(array, key, source)
    np.testing.assert_array_equal(to_numpy(summed), array)
    summed.index_put(*spelt(key), from_numpy(source), False)
    array[key] = source
    np.testing.assert_array_equal(to_numpy(summed), array)


@pytest.mark.parametrize("density", [0, 0.001, 0.5, 1])
def test_a_large_mask(threads, density):
    rng = np.random.default_rng(2)
    array = rng.standard_normal((301, 997), np.float32)
    mask = rng.random(array.shape) < density
    result = from_numpy(array).index("?", [from_numpy(mask)])
    np.testing.assert_array_equal(to_numpy(result), array[mask])
