"""Images as Pillow writes and reads them."""

import re
import struct
import zlib

import gi
import numpy as np
import pytest
from bridge import GLib, GTensor, Tensor, from_numpy, to_numpy
from PIL import Image, ImageCms, ImageOps
from programs import SOURCE

gi.require_version("GdkPixbuf", "2.0")
from gi.repository import GdkPixbuf, Gio

ORIENTATION_TAG = 0x0112
MODES = {"RGB": GTensor.ImageMode.RGB, "L": GTensor.ImageMode.GRAY, "RGBA": GTensor.ImageMode.RGBA}
DEEP_MODES = {
    "RGB16": GTensor.ImageMode.RGB16,
    "L16": GTensor.ImageMode.GRAY16,
    "RGBA16": GTensor.ImageMode.RGBA16,
}


def read(path, mode="RGB"):
    return to_numpy(Tensor.new_from_image_file(str(path), (MODES | DEEP_MODES)[mode]))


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


@pytest.mark.parametrize("stored", ["1", "L", "LA", "P", "RGB", "RGBA"])
@pytest.mark.parametrize("compression", [None, "tiff_lzw"])
@pytest.mark.parametrize("mode", MODES)
def test_tiff(picture, stored, compression, mode, tmp_path):
    picture.putpixel((0, 0), (200, 100, 50, 128))
    path = tmp_path / "image"
    picture.convert(stored).save(path, "TIFF", compression=compression)
    expected = np.atleast_3d(Image.open(path).convert("RGBA").convert(mode))
    np.testing.assert_array_equal(read(path, mode), expected)


@pytest.mark.parametrize("stored", ["RGB", "YCbCr", "CMYK"])
@pytest.mark.parametrize("orientation", [1, 3, 6])
def test_tiff_with_jpeg_inside(picture, stored, orientation, tmp_path):
    paths = tmp_path / "plain", tmp_path / "turned"
    for path, tag in zip(paths, (1, orientation), strict=True):
        picture.convert(stored).save(
            path, "TIFF", compression="jpeg", tiffinfo={ORIENTATION_TAG: tag}
        )
    expected = np.rot90(Image.open(paths[0]).convert("RGB"), {1: 0, 3: 2, 6: 3}[orientation])
    np.testing.assert_allclose(read(paths[1]), expected.astype(int), atol=1)


def png_chunk(content):
    return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))


def encode_png(pixels):
    """Pillow writes 16 bits only as grey."""
    height, width, channels = pixels.shape
    header = b"IHDR" + struct.pack(">II5B", width, height, 16, [0, 4, 2, 6][channels - 1], 0, 0, 0)
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in pixels)
    chunks = header, b"IDAT" + zlib.compress(rows), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(png_chunk, chunks))


def encode_tiff(pixels, order="<", planes=False, tiles=False, tags=None):
    """Tiles of 16×16, or strips of 16 rows."""
    height, width, channels = pixels.shape
    stored = pixels.astype(pixels.dtype.newbyteorder(order))
    if tiles:
        stored = np.pad(stored, [(0, -height % 16), (0, -width % 16), (0, 0)])
    step = 16 if tiles else width
    blocks = [
        plane[y : y + 16, x : x + step].tobytes()
        for plane in (np.dsplit(stored, channels) if planes else [stored])
        for y in range(0, height, 16)
        for x in range(0, width, step)
    ]
    lengths = [*map(len, blocks)]
    starts = [8 + sum(lengths[:n]) for n in range(len(blocks))]
    fields = {256: [width], 257: [height], 258: [8 * pixels.itemsize] * channels, 259: [1]}
    fields |= {262: [1 + (channels > 2)], 277: [channels], 284: [1 + planes]}
    fields |= {338: [2]} if channels % 2 == 0 else {}
    if tiles:
        fields |= {322: [16], 323: [16], 324: starts, 325: lengths}
    else:
        fields |= {273: starts, 278: [16], 279: lengths}

    data, directory = b"".join(blocks), b""
    for tag, values in sorted((fields | (tags or {})).items()):
        packed = struct.pack(f"{order}{len(values)}H", *values)
        place = (
            packed.ljust(4, b"\0") if len(packed) <= 4 else struct.pack(order + "I", 8 + len(data))
        )
        directory += struct.pack(order + "HHI", tag, 3, len(values)) + place
        data += packed
    header = (b"II" if order == "<" else b"MM") + struct.pack(order + "HI", 42, 8 + len(data))
    return header + data + struct.pack(order + "H", len(directory) // 12) + directory + bytes(4)


def encode_pnm(pixels, is_text=False):
    height, width, channels = pixels.shape
    header = b"P%d %d %d 65535\n" % (5 + channels // 3 - 3 * is_text, width, height)
    text = b"".join(b"%d " % sample for sample in pixels.flat)
    return header + (text if is_text else pixels.astype(">u2").tobytes())


DEEP_FILES = {
    "png": encode_png,
    "tiff": encode_tiff,
    "tiff of big-endian planes": lambda pixels: encode_tiff(pixels, ">", planes=True),
    "tiff of tiles": lambda pixels: encode_tiff(pixels, tiles=True),
    "tiff of tiled planes": lambda pixels: encode_tiff(pixels, planes=True, tiles=True),
    "pnm": encode_pnm,
    "pnm as text": lambda pixels: encode_pnm(pixels, is_text=True),
}


@pytest.mark.parametrize(
    ("kind", "channels"),
    [(kind, n) for kind in DEEP_FILES for n in ([1, 3] if "pnm" in kind else [1, 2, 3, 4])],
)
def test_16_bits(kind, channels, tmp_path):
    pixels = np.random.default_rng(0).integers(0, 1 << 16, (40, 37, channels), np.uint16)
    path = tmp_path / "deep"
    path.write_bytes(DEEP_FILES[kind](pixels))
    rgb = pixels[..., [0, 1, 2] if channels > 2 else [0, 0, 0]]
    rgba = np.dstack([rgb, np.full((40, 37), 65535) if channels % 2 else pixels[..., -1]])

    assert read(path, "RGB16").dtype == np.uint16
    np.testing.assert_array_equal(read(path, "RGB16"), rgb)
    np.testing.assert_array_equal(read(path, "RGBA16"), rgba)
    np.testing.assert_allclose(read(path, "L16")[..., 0], rgb @ [0.299, 0.587, 0.114], atol=1)
    np.testing.assert_array_equal(read(path, "RGBA"), rgba >> 8)


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "PPM"])
@pytest.mark.parametrize(
    "labels", [range(200), [7], [0, 1, 65535], [26001, 26002], range(0, 4096, 5)], ids=str
)
def test_16_bit_mask(kind, labels, tmp_path, fails):
    mask = np.array([labels], np.uint16)
    path = tmp_path / "mask"
    Image.fromarray(mask.astype(np.int32) if kind == "PPM" else mask).save(path, kind)
    np.testing.assert_array_equal(read(path, "L16")[..., 0], mask)
    for mode in MODES:
        with fails("DTYPE", "mask: 8 bits would lose nearly all"):
            read(path, mode)


def test_16_bit_mask_that_8_bits_can_hold(tmp_path):
    Image.fromarray(np.array([[0, 32768, 65535]], np.uint16)).save(tmp_path / "mask.png")
    assert read(tmp_path / "mask.png", "L").ravel().tolist() == [0, 128, 255]


@pytest.mark.parametrize("kind", ["PNG", "BMP"])
def test_8_bits_fill_the_range_of_16(picture, kind, tmp_path):
    picture.convert("RGB").save(tmp_path / "image", kind)
    expected = np.array(picture.convert("RGB").convert("RGBA"), np.uint16) * 257
    np.testing.assert_array_equal(read(tmp_path / "image", "RGBA16"), expected)


def test_16_bits_shrink(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 1 << 16, (40, 60), np.uint16)
    Image.fromarray(pixels).save(tmp_path / "deep.png")
    file = Gio.File.new_for_path(str(tmp_path / "deep.png"))
    small = Tensor.new_from_image_gfile(file, DEEP_MODES["RGB16"], 600, None)
    expected = Image.fromarray(pixels.astype(np.float32)).resize((30, 20), Image.BILINEAR)
    assert small.is_contiguous()
    np.testing.assert_allclose(to_numpy(small)[..., 1], expected, atol=1)


def test_pnm_is_scaled_by_its_maximum(tmp_path, fails):
    path = tmp_path / "image"
    path.write_bytes(b"P2 3 1 1023 0 500 1023\n")
    np.testing.assert_array_equal(read(path, "L16")[..., 0], Image.open(path))
    path.write_bytes(b"P2 1 1 1023 1024\n")
    with fails("INVALID_FILE", "above the maximum"):
        read(path, "L16")


@pytest.mark.parametrize(
    ("channels", "tags"), [(4, {338: [1]}), (1, {262: [0]})], ids=["premultiplied", "0 is white"]
)
def test_tiff_with_other_meanings(picture, channels, tags, tmp_path):
    pixels = np.array(picture.convert("RGBa"))[..., :channels]
    path = tmp_path / "image"
    path.write_bytes(encode_tiff(pixels, tags=tags))
    np.testing.assert_array_equal(read(path, "RGBA"), Image.open(path).convert("RGBA"))


@pytest.mark.parametrize(
    ("tags", "reason"),
    [
        ({339: [2]}, "not unsigned integers"),
        ({339: [3]}, "not unsigned integers"),
        ({258: [12]}, "12-bit"),
        ({322: [32768], 323: [32768]}, "above the limit"),
        ({324: [60000]}, "not a readable image"),
    ],
)
def test_tiff_that_is_refused(tags, reason, tmp_path, fails, capfd):
    path = tmp_path / "image"
    path.write_bytes(encode_tiff(np.ones((2, 2, 1), np.uint16), tiles=True, tags=tags))
    with fails("INVALID_FILE", reason):
        read(path, "L16")
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
def test_profiles_are_not_applied(picture, kind, tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    picture.convert("RGB").save(tmp_path / "plain", kind)
    picture.convert("RGB").save(tmp_path / "tagged", kind, icc_profile=swapped)
    np.testing.assert_array_equal(read(tmp_path / "tagged"), read(tmp_path / "plain"))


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
    # In one column, only four of the seven passes have pixels.
    rows = [*range(0, height, 8), *range(4, height, 8), *range(2, height, 4), *range(1, height, 2)]
    header = b"IHDR" + struct.pack(">II5B", 1, height, 8, 0, 0, 0, 1)
    data = b"IDAT" + zlib.compress(b"".join(bytes([0, row]) for row in rows))
    path = tmp_path / "interlaced.png"
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(map(png_chunk, (header, data, b"IEND"))))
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
        re.findall(r"```python\n(.*?)```", (SOURCE / "doc/images.md").read_text(), re.DOTALL)[-1],
        recipe,
    )
    pixels = np.array(picture.convert(mode))

    texture = recipe["to_texture"](from_numpy(pixels))
    assert (texture.get_width(), texture.get_height()) == picture.size
    np.testing.assert_array_equal(to_numpy(recipe["from_texture"](texture, MODES[mode])), pixels)


def test_an_async_save_writes_the_pixels_of_the_call(tmp_path):
    image, results = from_numpy(np.full((900, 900, 3), 7, "uint8")), []
    file = Gio.File.new_for_path(str(tmp_path / "a.png"))
    image.save_image_to_gfile_async(
        file, GTensor.ImageFormat.AUTO, 0, callback=lambda _, result: results.append(result)
    )
    image.zero()
    while not results:
        GLib.MainContext.default().iteration(True)
    assert image.save_image_to_gfile_finish(results[0])
    assert (np.asarray(Image.open(file.get_path())) == 7).all()


def test_a_huge_file_that_is_no_image_is_not_read(tmp_path):
    with (tmp_path / "film").open("wb") as file:
        file.truncate(1 << 40)
    with pytest.raises(ValueError, match="not a readable image"):
        read(tmp_path / "film")


def test_a_large_file_for_gdk_pixbuf(tmp_path):
    Image.new("RGB", (3400, 3400), (1, 2, 3)).save(tmp_path / "a.bmp")
    assert (read(tmp_path / "a.bmp") == (1, 2, 3)).all()


def test_a_mode_goes_by_its_name(tmp_path, fails):
    Image.new("L", (3, 2), 7).save(tmp_path / "a.png")
    assert Tensor.new_from_image_file(tmp_path / "a.png", "gray").tolist() == [[[7]] * 3] * 2
    with fails("ARGUMENT", "mode must be one of gray, gray16, rgb"):
        Tensor.new_from_image_file(tmp_path / "a.png", "grey")
