import io
import re
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from media.clips import difference, scene
from PIL import Image, ImageOps

import salplug
from salplug.media.stills import IMAGE_SUFFIXES


def test_every_sample_has_the_size_that_its_readme_gives(data):
    rows = re.findall(r"\| `(\S+)` \| (\d+)x(\d+) \|", (data / "README.md").read_text())
    sizes = {name: (int(height), int(width), 3) for name, width, height in rows}
    for path in (data / "stills").iterdir():
        image = salplug.imread(path)
        assert (image.shape, image.dtype) == (sizes[path.name], np.uint8), path.name
        assert path.suffix in IMAGE_SUFFIXES


@pytest.mark.parametrize(
    ("name", "twin"),
    [
        ("avif_plain.avif", "hopper_reference.png"),
        ("tiff_lab.tif", "hopper_reference.png"),
        ("jpeg_cmyk.jpg", "jpeg_cmyk_rgb_twin.jpg"),
        ("webp_alpha.webp", "png_rgba.png"),
        *((f"exif_orientation_{n}.jpg", "exif_orientation_1.jpg") for n in (2, 3, 6, 8)),
    ],
)
def test_a_sample_looks_like_its_twin(data, name, twin):
    first, second = (salplug.imread(data / "stills" / each) for each in (name, twin))
    assert difference(first, second) < 7


@pytest.mark.parametrize("name", ["png_gray16.png", "tiff_12_in_16.tif", "tiff_gray16_le.tif"])
def test_deep_grey_is_neither_clipped_nor_black(data, name):
    image = salplug.imread(data / "stills" / name)
    assert (image.min(), image.max()) == (0, 255)
    assert 5 < image.mean() < 200


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_every_orientation_is_applied_once(tmp_path, orientation, suffix):
    stored = Image.fromarray(np.arange(24, dtype=np.uint8).reshape(4, 6))
    stored.getexif()[274] = orientation
    stored.save(tmp_path / f"a{suffix}", exif=stored.getexif())
    expected = np.asarray(ImageOps.exif_transpose(stored))
    assert np.array_equal(salplug.imread(tmp_path / f"a{suffix}")[..., 0], expected)


@pytest.mark.parametrize("alpha", [False, True])
def test_colours_hidden_under_transparency_change_nothing(tmp_path, alpha):
    first = np.dstack([scene(0), np.full((120, 160), 255, np.uint8)])
    first[:50, :, 3] = 0
    second = first.copy()
    second[:50, :, :3] = 255, 0, 255
    salplug.imwrite(tmp_path / "1.png", first)
    salplug.imwrite(tmp_path / "2.png", second)
    one, two = (salplug.imread(tmp_path / name, alpha=alpha) for name in ("1.png", "2.png"))
    assert np.array_equal(one, two)
    assert np.array_equal(one[50:], first[50:, :, : 3 + alpha])


@given(st.integers(1, 900), st.integers(1, 500), st.sampled_from([".png", ".tiff", ".bmp"]))
def test_lossless_formats_give_back_what_was_written(tmp_path_factory, width, height, suffix):
    path = tmp_path_factory.getbasetemp() / f"-a:%d é{suffix}"
    image = np.random.default_rng(width).integers(0, 256, (height, width, 3), np.uint8)[::-1]
    salplug.imwrite(path, image)
    assert np.array_equal(salplug.imread(path), image)


def test_sixteen_bit_labels_are_written_exactly(tmp_path):
    labels = np.arange(600, dtype=np.uint16).reshape(20, 30)
    salplug.imwrite(tmp_path / "a.png", labels)
    assert np.array_equal(Image.open(tmp_path / "a.png"), labels)


@pytest.mark.parametrize(
    ("name", "array", "reason"),
    [
        ("a.jpg", np.zeros((2, 2, 4), np.uint8), "transparency"),
        ("a.webp", np.zeros((2, 2), np.uint16), "16 bits"),
        ("a.webp", np.zeros((1, 20000), np.uint8), "16383"),
        ("a.png", np.zeros((2, 2), np.float32), "uint8"),
        ("a.png", np.zeros((2, 2, 2), np.uint8), "shape"),
        ("a.txt", np.zeros((2, 2), np.uint8), "must end in"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(tmp_path, name, array, reason):
    with pytest.raises(salplug.InputError, match=reason):
        salplug.imwrite(tmp_path / name, array)
    assert not list(tmp_path.iterdir())


@given(st.sampled_from(["JPEG", "PNG", "WEBP", "GIF", "TIFF", "AVIF"]), st.floats(0, 0.8))
def test_a_truncated_file_gives_one_line(tmp_path_factory, kind, share):
    content = io.BytesIO()
    Image.fromarray(scene(0)).save(content, kind)
    path = tmp_path_factory.getbasetemp() / "cut.jpg"
    path.write_bytes(content.getvalue()[: int(share * content.tell())])
    with pytest.raises(salplug.InputError, match=r"\A.*cut\.jpg: .*\Z"):
        salplug.imread(path)


def png_that_claims(path, width, height):
    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", width, height, 1, 0, 0, 0, 0))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT"))
    return path


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("side", "reason"), [(14200, "damaged"), (20000, "300 megapixels"), (90000, "300 megapixels")]
)
def test_the_pixel_limit_is_ours_and_pillows_is_put_back(tmp_path, side, reason):
    before = Image.MAX_IMAGE_PIXELS
    with pytest.raises(salplug.InputError, match=reason):
        salplug.imread(png_that_claims(tmp_path / "a.png", side, side))
    assert before == Image.MAX_IMAGE_PIXELS
