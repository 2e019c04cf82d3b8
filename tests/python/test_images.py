"""Images as Pillow writes and reads them."""

import re
import struct
import zlib

import gi
import numpy as np
import pytest
from bridge import GLib, GTensor, Tensor, from_numpy, to_numpy
from PIL import Image, ImageOps
from programs import SOURCE

gi.require_version("GdkPixbuf", "2.0")
from gi.repository import GdkPixbuf, Gio

ORIENTATION_TAG = 0x0112
MODES = {"RGB": GTensor.ImageMode.RGB, "L": GTensor.ImageMode.GRAY, "RGBA": GTensor.ImageMode.RGBA}


def read(path, mode="RGB"):
    return to_numpy(Tensor.new_from_image_file(str(path), MODES[mode]))


@pytest.fixture
def picture():
    """An odd width, so that rows are padded."""
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (40, 37, 4), np.uint8))


@pytest.mark.parametrize("stored", ["1", "L", "LA", "P", "RGB", "RGBA"])
@pytest.mark.parametrize("mode", MODES)
def test_png(picture, stored, mode, tmp_path):
    path = tmp_path / "photo d'été.JPEG"
    picture.convert(stored).save(path, "PNG")
    expected = np.atleast_3d(Image.open(path).convert("RGBA").convert(mode))
    np.testing.assert_array_equal(read(path, mode), expected)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
@pytest.mark.parametrize("byte_order", ["<", ">"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation(picture, kind, byte_order, orientation, tmp_path):
    exif = Image.Exif()
    exif.endian, exif[ORIENTATION_TAG] = byte_order, orientation
    picture.convert("RGB").save(tmp_path / "plain", kind)
    picture.convert("RGB").save(tmp_path / "turned", kind, exif=exif)

    expected = Image.fromarray(read(tmp_path / "plain"))
    expected.getexif()[ORIENTATION_TAG] = orientation
    np.testing.assert_array_equal(read(tmp_path / "turned"), ImageOps.exif_transpose(expected))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "GIF"])
def test_truncated(picture, kind, tmp_path, fails):
    path = tmp_path / "cut"
    picture.convert("RGB").save(path, kind)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with fails("INVALID_FILE", "cut: not a readable image"):
        read(path)


@pytest.mark.parametrize("kind", ["BMP", "PPM"])
@pytest.mark.parametrize("stored", ["1", "L", "RGB"])
def test_formats_without_an_end_marker(picture, kind, stored, tmp_path, fails):
    path = tmp_path / "image"
    picture.convert(stored).save(path, kind)
    np.testing.assert_array_equal(read(path), picture.convert(stored).convert("RGB"))
    path.write_bytes(path.read_bytes()[:-1])
    with fails("INVALID_FILE", "truncated"):
        read(path)


def test_progressive_jpeg_with_data_after_its_end(picture, tmp_path):
    picture.convert("RGB").save(tmp_path / "clean", "JPEG", progressive=True)
    (tmp_path / "motion").write_bytes((tmp_path / "clean").read_bytes() + b"video \xff\xda")
    np.testing.assert_array_equal(read(tmp_path / "motion"), read(tmp_path / "clean"))


@pytest.mark.parametrize(
    ("size", "reason"), [((20000, 20000), "above the limit"), ((37, 41), "truncated")]
)
@pytest.mark.parametrize("max_pixels", [0, 100])
def test_png_that_claims_more_pixels(picture, size, reason, max_pixels, tmp_path, fails):
    path = tmp_path / "huge.png"
    picture.save(path)
    data = bytearray(path.read_bytes())
    data[16:24] = struct.pack(">II", *size)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)
    with fails("INVALID_FILE", reason):
        Tensor.new_from_image_gfile(
            Gio.File.new_for_path(str(path)), MODES["RGB"], max_pixels, None
        )


@pytest.mark.parametrize("height", range(1, 10))
def test_interlaced_png(height, tmp_path):
    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    # In one column, only four of the seven passes have pixels.
    rows = [*range(0, height, 8), *range(4, height, 8), *range(2, height, 4), *range(1, height, 2)]
    header = b"IHDR" + struct.pack(">II5B", 1, height, 8, 0, 0, 0, 1)
    data = b"IDAT" + zlib.compress(b"".join(bytes([0, row]) for row in rows))
    path = tmp_path / "interlaced.png"
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(data) + chunk(b"IEND"))
    assert read(path, "L").ravel().tolist() == list(range(height))


@pytest.mark.parametrize("mode", MODES)
def test_saved_png(picture, mode, tmp_path):
    pixels = np.asarray(picture.convert(mode))
    turned = from_numpy(pixels.swapaxes(0, 1)).transpose(0, 1)
    turned.save_image_to_file(str(tmp_path / "été.jpg"), GTensor.ImageFormat.PNG, 0)
    saved = Image.open(tmp_path / "été.jpg")
    assert saved.format == "PNG"
    np.testing.assert_array_equal(saved.convert(mode), pixels)


@pytest.mark.parametrize(("quality", "pillows"), [(0, 90), (30, 30)])
def test_saved_jpeg(picture, quality, pillows, tmp_path):
    image = from_numpy(picture.convert("RGB"))
    image.save_image_to_file(str(tmp_path / "ours.JPG"), GTensor.ImageFormat.AUTO, quality)
    picture.convert("RGB").save(tmp_path / "theirs.jpg", quality=pillows)
    np.testing.assert_array_equal(
        Image.open(tmp_path / "ours.JPG"), Image.open(tmp_path / "theirs.jpg")
    )


def test_pixbufs(picture):
    data = GLib.Bytes.new(picture.tobytes())
    before = GTensor.get_used_memory()
    for _ in range(100):
        pixbuf = GdkPixbuf.Pixbuf.new_from_bytes(
            data, GdkPixbuf.Colorspace.RGB, True, 8, 37, 40, 37 * 4
        )
        image = Tensor.new_from_pixbuf(pixbuf, MODES["RGBA"])
        del pixbuf
        assert image.to_pixbuf().get_pixels() == picture.tobytes()
    assert GTensor.get_used_memory() - before < 2 * data.get_size()


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_texture_recipe(picture, mode):
    recipe = {}
    exec(
        re.findall(r"```python\n(.*?)```", (SOURCE / "doc/files.md").read_text(), re.DOTALL)[-1],
        recipe,
    )
    pixels = np.array(picture.convert(mode))
    pixels[:, :, 3:] = 255
    pixels[0, 0] = 0

    texture = recipe["to_texture"](from_numpy(pixels))
    assert (texture.get_width(), texture.get_height()) == picture.size
    np.testing.assert_array_equal(to_numpy(recipe["from_texture"](texture, MODES[mode])), pixels)
