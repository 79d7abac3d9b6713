"""Image files."""

import warnings
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps

from agentd.errors import UsageError, is_out_of_memory
from agentd.perception.geometry import Image

MAX_PIXELS = 40_000_000
"""An 8K screen has 33 million."""
MAX_BYTES = 256 * 2**20
_FORMATS = ("PNG", "JPEG", "WEBP", "BMP")
# Both black and white lettering stay legible on it.
_BEHIND_TRANSPARENCY = 128


def read_image(path: Path) -> Image:
    """The picture as 8-bit BGR, whatever its depth and channels."""
    colour, opacity = read_cutout(path)
    if opacity is None:
        return colour
    alpha = opacity[..., None].astype(np.uint16)
    return ((colour * alpha + _BEHIND_TRANSPARENCY * (255 - alpha)) // 255).astype(np.uint8)


def read_cutout(path: Path) -> tuple[Image, Image | None]:
    """The picture's colours, and each pixel's opacity if any is clear."""
    too_large = f"The image {path} is over the limit of {MAX_PIXELS // 10**6} megapixels. Scale it down."
    try:
        if not path.is_file():
            raise UsageError(f"There is no image file at {path}. Check the path.")
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"The image {path} is over the limit of {MAX_BYTES >> 20} MiB. Scale it down.")
        with warnings.catch_warnings(action="ignore"), PIL.Image.open(path, formats=_FORMATS) as picture:
            # Only the header has been read so far. A small file can unpack to gigabytes.
            if picture.width * picture.height > MAX_PIXELS:
                raise UsageError(too_large)
            PIL.ImageOps.exif_transpose(picture, in_place=True)
            return _to_bgr(picture)
    except PIL.Image.DecompressionBombError as error:
        raise UsageError(too_large) from error
    except PIL.UnidentifiedImageError as error:
        raise UsageError(f"{path} is not a readable image. Give a PNG, JPEG, WebP or BMP file.") from error
    except (OSError, SyntaxError, ValueError) as error:
        if is_out_of_memory(error):
            raise
        if cause := getattr(error, "strerror", None):
            raise UsageError(f"Cannot read the image {path}: {cause}. Check the path.") from error
        raise UsageError(f"The image {path} is damaged or cut short. Save it again.") from error


def write_image(path: Path, image: Image) -> None:
    """The suffix chooses the format."""
    try:
        encoded, data = cv2.imencode(path.suffix, image)
    except cv2.error as error:
        if is_out_of_memory(error):
            raise
        encoded = False
    if not encoded:
        raise OSError(f"Cannot encode the image for {path}. End its name in .png, .jpg or .webp.")
    # OpenCV's own file functions fail on Windows for paths outside the ANSI code page.
    path.write_bytes(data.tobytes())


def _to_bgr(picture: PIL.Image.Image) -> tuple[Image, Image | None]:
    if picture.mode.startswith("I"):  # 16-bit grey, which Pillow would clip rather than scale
        picture = PIL.Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    pixels = np.asarray(picture.convert("RGBA" if picture.has_transparency_data else "RGB"))
    colour, alpha = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGBA2BGR), np.uint8), pixels[..., 3:]
    # Some screenshot tools leave the unused fourth channel at zero.
    if not alpha.any() or alpha.min() == 255:
        return colour, None
    return colour, alpha[..., 0].copy()
