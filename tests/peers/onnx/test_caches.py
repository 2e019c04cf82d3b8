"""A cache of keys and values that one run gives and the next takes."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from bridge import from_numpy
from onnx_cases import floats, load
from onnx_graphs import parse

PORTS = "float[1, 2, n, 4] past, float[1, 2, m, 4] x"
JOIN = "present = Concat<axis = -2>(past, x)"
BRANCH = "b () => (present) { " + JOIN + " }"
BODIES = {
    "plain": JOIN.replace("present", "y"),
    "in a branch": f"""all = Size(x) c = Cast<to = 9>(all)
        y = If(c) <then_branch = {BRANCH}, else_branch = {BRANCH}>""",
}


@pytest.fixture(params=BODIES)
def extend(request):
    model = load(parse(BODIES[request.param], PORTS, {}))
    return lambda past, x: model.run({"past": past, "x": from_numpy(x)})["y"]


def grow(extend, pieces):
    caches = [from_numpy(pieces[0])]
    for piece in pieces[1:]:
        caches.append(extend(caches[-1], piece))
    return caches


def test_it_is_seldom_copied_and_every_step_keeps_its_values(extend):
    pieces = [floats(1, 2, 1 + i % 3, 4) for i in range(300)]
    caches = [np.asarray(cache) for cache in grow(extend, pieces)]
    for count, cache in enumerate(caches, 1):
        np.testing.assert_array_equal(cache, np.concatenate(pieces[:count], 2))
    assert len({cache.ctypes.data for cache in caches}) < 15


def test_several_continuations_of_one_past(extend):
    pieces = [floats(1, 2, 1, 4) for _ in range(5)]
    past, endings = grow(extend, pieces)[-1], [floats(1, 2, 1, 4) for _ in range(16)]
    with ThreadPoolExecutor(4) as pool:
        presents = list(pool.map(lambda ending: extend(past, ending), endings))
    for ending, present in zip(endings, presents, strict=True):
        np.testing.assert_array_equal(present, np.concatenate([*pieces, ending], 2))


@pytest.mark.parametrize("part", [np.s_[:, :, :3], np.s_[:, :, 2:], np.s_[:, ::-1]], ids=str)
def test_a_part_of_a_cache(extend, part):
    pieces, ending = [floats(1, 2, 1, 4) for _ in range(5)], floats(1, 2, 1, 4)
    cache, whole = grow(extend, pieces)[-1], np.concatenate(pieces, 2)
    present = extend(cache[part], ending)
    np.testing.assert_array_equal(present, np.concatenate([whole[part], ending], 2))
    np.testing.assert_array_equal(cache, whole)


def test_only_a_shared_cache_is_read_only(extend):
    _, first, second = grow(extend, [floats(1, 2, 1, 4) for _ in range(3)])
    expected = np.array(second)
    first[...] = 0
    with pytest.raises(Exception, match="read-only"):
        second[...] = 0
    second.clone()[...] = 0
    np.testing.assert_array_equal(second, expected)
