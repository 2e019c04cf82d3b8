"""Images as Pillow writes and reads them."""

import struct
import zlib

import numpy as np
import pytest
from bridge import GTensor, Tensor, to_numpy
from PIL import Image, ImageOps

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


def test_progressive_jpeg_with_data_after_its_end(picture, tmp_path):
    picture.convert("RGB").save(tmp_path / "clean", "JPEG", progressive=True)
    (tmp_path / "motion").write_bytes((tmp_path / "clean").read_bytes() + b"video \xff\xda")
    np.testing.assert_array_equal(read(tmp_path / "motion"), read(tmp_path / "clean"))


def test_too_many_pixels(picture, tmp_path, fails):
    path = tmp_path / "huge.png"
    picture.save(path)
    data = bytearray(path.read_bytes())
    data[16:24] = struct.pack(">II", 20000, 20000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)
    with fails("INVALID_FILE", "above the limit"):
        read(path)
