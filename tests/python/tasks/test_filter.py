"""Filters: tiles join without a seam, and masks and alpha end where they belong."""

import numpy as np
import pytest
from bridge import GLib, GTensor, wait_for
from gi.repository import Gio
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from tiny_onnx import node
from tiny_tasks import FREE, MODELS, conv, upscaler_layers, write_filter

RANDOM = np.random.default_rng(0)
IDENTITY = [node("Identity", ["x"], "y")]
INVERSE = [node("Sub", ["one", "x"], "y")], {"one": np.float32(1)}


def photo(height, width, channels=3):
    """Noise, which shows any seam, on a slope, which shows a tile's own statistics."""
    slope = np.add.outer(np.linspace(0, 80, height), np.linspace(0, 80, width))[..., None]
    noise = np.random.default_rng(1).integers(0, 96, (height, width, channels))
    return (noise + slope).astype(np.uint8)


def weight(outputs, inputs, size=3):
    sizes = (outputs, inputs, size, size)
    return (RANDOM.normal(1, 2, sizes) / (inputs * size * size)).astype(np.float32)


def u_net(levels):
    """It adds each level to one that was halved and doubled, so odd sizes do not run."""
    nodes, weights = [conv("x", "first", "d0")], {"first": weight(4, 3), "last": weight(3, 4) / 4}
    for i in range(levels):
        nodes += [conv(f"d{i}", f"down{i}", f"d{i + 1}", stride=2)]
        weights[f"down{i}"] = weight(4, 4)
    for i in reversed(range(levels)):
        source = f"u{i + 1}" if i + 1 < levels else f"d{levels}"
        nodes += [node("Resize", [source, "", "scales"], f"r{i}")]
        nodes += [node("Add", [f"r{i}", f"d{i}"], f"u{i}")]
    return [*nodes, conv("u0", "last", "y")], weights | {"scales": np.float32([1, 1, 2, 2])}


def pooled():
    """It runs on any size, but its grid shows unless a tile starts at a multiple of 4."""
    nodes = [
        node("AveragePool", ["x"], "small", kernel_shape=[4, 4], strides=[4, 4], ceil_mode=1),
        node("Resize", ["small", "", "scales"], "large"),
        node("Shape", ["x"], "sizes"),
        node("Slice", ["large", "origin", "sizes"], "y"),
    ]
    return nodes, {"scales": np.float32([1, 1, 4, 4]), "origin": np.zeros(4, np.int64)}


NETWORKS = {
    "upscaler": upscaler_layers(8),
    "wide": ([conv("x", "w", "y", 41)], {"w": weight(3, 3, 41)}),
    "U-Net": u_net(3),
    "pooled": pooled(),
    "global": ([node("GlobalAveragePool", ["x"], "mean"), node("Sub", ["x", "mean"], "y")], {}),
}


def load(folder, nodes, constants=(), **options):
    path = write_filter(folder / "filter.onnx", nodes, constants, **options)
    return GTensor.ImageFilter.new_from_file(path)


def in_one_piece(folder, image):
    """By the engine alone, which other tests compare with ONNX Runtime."""
    pixels = image.transpose(2, 0, 1)[None].astype(np.float32) / 255
    output = GTensor.Model.new_from_file(str(folder / "filter.onnx")).run({"x": pixels})["y"]
    return (np.asarray(output)[0].transpose(1, 2, 0) * 255).clip(0, 255)


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.parametrize(
    ("sizes", "tile_size"), [((200, 328), 50), ((8, 1000), 64), ((136, 72), 64), ((560, 808), 0)]
)
def test_tiles_show_no_seam(tmp_path, name, sizes, tile_size):
    image, task = photo(*sizes), load(tmp_path, *NETWORKS[name])
    task.tile_size = tile_size
    expected = in_one_piece(tmp_path, image)
    assert 5 < expected.mean() < 250
    assert_allclose(task.apply(image), expected, atol=0.6)


def test_a_forced_overlap_splits_any_network(tmp_path):
    image, task = photo(128, 128), load(tmp_path, *NETWORKS["global"])
    task.tile_size, task.tile_overlap = 64, 0
    expected = in_one_piece(tmp_path, image[64:, :64])
    assert_allclose(np.asarray(task.apply(image))[64:, :64], expected, atol=0.6)


@pytest.mark.parametrize("sizes", [(1, 1), (37, 53), (201, 303)])
def test_an_odd_size_is_padded_with_the_edge(tmp_path, sizes):
    image, task = photo(*sizes), load(tmp_path, *NETWORKS["U-Net"])
    task.tile_size = 64
    padded = np.pad(image, [(0, -sizes[0] % 8), (0, -sizes[1] % 8), (0, 0)], "edge")
    expected = in_one_piece(tmp_path, padded)[: sizes[0], : sizes[1]]
    assert_allclose(task.apply(image), expected, atol=0.6)


@pytest.mark.parametrize("sizes", [(64, 64), (65, 200), (301, 99)])
def test_a_network_of_a_fixed_size_takes_any_image(tmp_path, sizes):
    image, task = photo(*sizes), load(tmp_path, *NETWORKS["upscaler"], sizes=[1, 3, 64, 64])
    write_filter(tmp_path / "filter.onnx", *NETWORKS["upscaler"])
    assert_allclose(task.apply(image), in_one_piece(tmp_path, image), atol=0.6)
    assert task.apply(photo(5, 7)).shape == (10, 14, 3)


@pytest.mark.parametrize("sizes", [FREE, ["batch", "height", "width", 3]], ids=["NCHW", "NHWC"])
def test_layouts_and_dtypes(tmp_path, sizes):
    image = photo(30, 40)
    assert_array_equal(load(tmp_path, *INVERSE, sizes=sizes).apply(image), 255 - image)
    assert_array_equal(load(tmp_path, IDENTITY, sizes=sizes, dtype="uint8").apply(image), image)
    flipped = image[::-1, ::2, ::-1]
    assert_array_equal(load(tmp_path, IDENTITY, sizes=sizes).apply(flipped), flipped)


def test_normalization_is_undone_and_blue_may_come_first(tmp_path):
    gains = {"gains": np.float32([-1, 1, 1]).reshape(3, 1, 1)}
    image, task = photo(30, 40), load(tmp_path, [node("Mul", ["x", "gains"], "y")], gains)
    task.mean, task.std, task.bgr = 0.5, [0.5, 0.25, 0.1], True
    assert_array_equal(task.apply(image), np.dstack([image[..., :2], 255 - image[..., 2]]))


def test_alpha_is_kept(tmp_path):
    image = photo(30, 40, 4)
    Image.fromarray(image).save(tmp_path / "glass.png")
    task = GTensor.ImageFilter.new_from_file(MODELS / "doubler.onnx")
    alpha = Image.fromarray(image[..., 3]).resize((80, 60), Image.BILINEAR)
    expected = np.dstack([image[..., :3].repeat(2, 0).repeat(2, 1), alpha])
    assert_array_equal(task.apply(tmp_path / "glass.png"), expected)
    assert task.apply(MODELS / "photo.png").shape == (24, 32, 3)


def test_an_image_of_pillow(tmp_path, fails):
    task, image = load(tmp_path, IDENTITY), Image.fromarray(photo(30, 40, 4))
    assert_array_equal(task.apply(image), image)
    for mode in ("P", "CMYK", "YCbCr", "1"):
        converted = image.convert("RGB").convert(mode)
        assert_array_equal(task.apply(converted), converted.convert("RGB"))
    with fails("DTYPE", "mode I"):
        task.apply(image.convert("I"))


def test_a_grey_network_sets_the_brightness(tmp_path):
    nodes = [node("Add", ["x", "step"], "y")]
    task = load(tmp_path, nodes, {"step": np.float32(20 / 255)}, sizes=[1, 1, None, None])
    image = photo(30, 40) // 2
    assert_array_equal(task.apply(image), image + 20)
    assert_array_equal(task.apply(image[..., 0]), image[..., :1] + 20)
    assert_array_equal(image, photo(30, 40) // 2)


def red_mask(gain=1, offset=0):
    """Its one channel is the red one."""
    constants = {"w": np.float32([gain, 0, 0]).reshape(1, 3, 1, 1), "b": np.float32([offset])}
    return [node("Conv", ["x", "w", "b"], "y")], constants


def test_masks(tmp_path):
    image, task = photo(100, 150), load(tmp_path, *red_mask())
    task.tile_size = 40
    assert_array_equal(task.apply(image), image[..., :1])
    task.mask_as_alpha = True
    assert_array_equal(task.apply(image), np.dstack([image, image[..., 0]]))
    glass = np.dstack([image, image[..., 1]])
    assert_allclose(task.apply(glass)[..., 3], image[..., 0] * (image[..., 1] / 255), atol=0.51)


def test_a_mask_of_logits(tmp_path):
    image = photo(30, 40)
    expected = 255 / (1 + np.exp(5 - image[..., :1] * (10 / 255)))
    assert_allclose(load(tmp_path, *red_mask(10, -5)).apply(image), expected, atol=0.51)


@pytest.mark.parametrize("is_fixed", [True, False])
def test_a_mask_of_the_whole_scene_is_brought_to_the_image(tmp_path, is_fixed):
    image = photo(100, 150)
    task = load(tmp_path, *red_mask(), sizes=[1, 3, 32, 48] if is_fixed else FREE)
    if not is_fixed:
        task.input_height, task.input_width = 32, 48
    small = Image.fromarray(image[..., 0]).resize((48, 32), Image.BILINEAR)
    assert_array_equal(task.apply(image)[..., 0], small.resize((150, 100), Image.BILINEAR))


def test_progress_and_cancelling(tmp_path):
    image, task, heard = photo(900, 900), load(tmp_path, *upscaler_layers(32)), []
    result = wait_for(task.apply_async, image, progress=heard.append)
    assert task.apply_finish(result).shape == (1800, 1800, 3)
    assert len(heard) > 2 and heard == sorted(heard) and heard[-1] == 1

    cancellable = Gio.Cancellable()
    cancel = {"cancellable": cancellable, "progress": lambda _: cancellable.cancel()}
    with pytest.raises(GLib.Error) as caught:
        task.apply_finish(wait_for(task.apply_async, image, **cancel))
    assert caught.value.matches(Gio.io_error_quark(), Gio.IOErrorEnum.CANCELLED)


def test_what_is_refused(tmp_path, fails):
    task = load(tmp_path, *INVERSE)
    with fails("DTYPE", "uint8"):
        task.apply(np.zeros((4, 4, 3), np.float32))
    for sizes in [(3, 40, 40), (4,), (0, 4, 3), (1, 4, 4, 3)]:
        with fails("SHAPE", "sizes"):
            task.apply(np.zeros(sizes, np.uint8))
    task.mask_as_alpha = True
    with fails("STATE", "gives a colour image"):
        task.apply(photo(4, 4))
    with fails("TYPE", "filter.onnx: the network gives “y”"):
        load(tmp_path, [conv("x", "w", "y")], {"w": weight(5, 3)}).apply(photo(4, 4))
