import struct
import zlib

import numpy as np
import PIL.Image
import pytest

from agentd.errors import UsageError
from agentd.perception.images import read_image, write_image
from tests.perception.pictures import blank, texture


@pytest.mark.parametrize("name", ["plain.png", "écran 画面.png", "photo.jpg", "web.webp"])
def test_a_written_image_reads_back(tmp_path, name):
    image = blank(40, 30, (10, 120, 240))
    write_image(tmp_path / name, image)
    np.testing.assert_allclose(read_image(tmp_path / name), image, atol=3)


@pytest.mark.parametrize(
    ("mode", "value", "expected"),
    [
        ("L", 90, (90, 90, 90)),
        ("I;16", 0x8040, (128, 128, 128)),
        ("LA", (90, 255), (90, 90, 90)),
        ("RGBA", (1, 2, 3, 255), (3, 2, 1)),
        ("RGBA", (1, 2, 3, 0), (3, 2, 1)),
        ("RGBA", (255, 255, 255, 128), (191, 191, 191)),
    ],
)
def test_every_depth_becomes_bgr(tmp_path, mode, value, expected):
    PIL.Image.new(mode, (5, 4), value).save(tmp_path / "a.png")
    image = read_image(tmp_path / "a.png")
    assert (image.shape, image.dtype, tuple(image[0, 0])) == ((4, 5, 3), np.uint8, expected)


@pytest.mark.parametrize("kind", ["JPEG", "MPO"])
def test_a_photo_is_turned_upright(tmp_path, kind):
    photo, exif = PIL.Image.new("RGB", (40, 30)), PIL.Image.Exif()
    exif[0x112] = 6
    photo.save(tmp_path / "a.jpg", kind, exif=exif, append_images=[photo], save_all=kind == "MPO")
    assert read_image(tmp_path / "a.jpg").shape == (40, 30, 3)


def test_bad_files_are_named(tmp_path):
    write_image(tmp_path / "whole.png", texture())
    (tmp_path / "cut.png").write_bytes((tmp_path / "whole.png").read_bytes()[:200])
    (tmp_path / "empty.png").touch()
    (tmp_path / "words.png").write_text("not a picture")
    (tmp_path / "folder.png").mkdir()
    for name in ("cut.png", "empty.png", "words.png", "folder.png", "missing.png"):
        with pytest.raises(UsageError, match=name):
            read_image(tmp_path / name)


@pytest.mark.parametrize("side", [7000, 11000, 60000])
def test_a_huge_image_is_refused_by_its_header(tmp_path, side):
    write_image(tmp_path / "a.png", blank(8, 8))
    data = bytearray((tmp_path / "a.png").read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "a.png").write_bytes(data)
    with pytest.raises(UsageError, match="40 megapixels"):
        read_image(tmp_path / "a.png")


@pytest.mark.parametrize("name", ["nowhere/a.png", "a.unknown", "bare"])
def test_a_failed_write_raises(tmp_path, name):
    with pytest.raises(OSError, match=name.split("/")[0]):
        write_image(tmp_path / name, blank())


@pytest.mark.parametrize("name", ["a.png", "a.webp"])
def test_the_rotation_tag_of_a_screenshot_is_honoured(tmp_path, name):
    picture, exif = PIL.Image.new("RGB", (40, 30)), PIL.Image.Exif()
    picture.paste("white", (0, 0, 10, 10))
    exif[0x112] = 6
    picture.save(tmp_path / name, exif=exif, lossless=True)
    upright = read_image(tmp_path / name)
    assert (upright.shape, upright[0, -1, 0]) == ((40, 30, 3), 255)
