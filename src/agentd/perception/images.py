"""Image files."""

import io
import warnings
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from agentd.errors import UsageError, is_out_of_memory
from agentd.perception.geometry import Image

MAX_PIXELS = 40_000_000
"""An 8K screen has 33 million."""
MAX_BYTES = 256 * 2**20
_FORMATS = ("PNG", "JPEG", "WEBP", "BMP")
_UPRIGHT = ("JPEG", "MPO")  # cameras store these on their side, with a note to turn them
# Both black and white lettering stay legible on it.
_BEHIND_TRANSPARENCY = 128


def read_image(path: Path) -> Image:
    """The picture as 8-bit BGR, whatever its depth and channels."""
    # OpenCV's own file functions fail on Windows for paths outside the ANSI code page.
    data = _read_bytes(path)
    flags = cv2.IMREAD_COLOR if _checked_format(path, data) in _UPRIGHT else cv2.IMREAD_UNCHANGED
    try:
        decoded = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error as error:
        if is_out_of_memory(error):
            raise
        decoded = None
    if decoded is None:
        raise UsageError(f"The image {path} is damaged or cut short. Save it again.")
    return _to_bgr(np.asarray(decoded >> 8 if decoded.dtype == np.uint16 else decoded, np.uint8))  # type: ignore[operator]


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
    path.write_bytes(data.tobytes())


def _read_bytes(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise UsageError(f"There is no image file at {path}. Check the path.")
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"The image {path} is over the limit of {MAX_BYTES >> 20} MiB. Scale it down.")
        return path.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read the image {path}: {error.strerror}. Check the path.") from error


def _checked_format(path: Path, data: bytes) -> str | None:
    """Reads the header alone, because a small file can unpack to gigabytes."""
    too_large = f"The image {path} is over the limit of {MAX_PIXELS // 10**6} megapixels. Scale it down."
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            PIL.Image.open(io.BytesIO(data), formats=_FORMATS) as header,
        ):
            if header.width * header.height > MAX_PIXELS:
                raise UsageError(too_large)
            return header.format
    except PIL.Image.DecompressionBombError as error:
        raise UsageError(too_large) from error
    except (OSError, ValueError) as error:
        raise UsageError(f"{path} is not a readable image. Give a PNG, JPEG, WebP or BMP file.") from error


def _to_bgr(pixels: Image) -> Image:
    if pixels.ndim == 2:
        return np.dstack([pixels] * 3)
    colour, alpha = pixels[..., :3], pixels[..., 3:]
    # Some screenshot tools leave the unused fourth channel at zero.
    if not alpha.any() or alpha.min() == 255:
        return np.ascontiguousarray(colour)
    opacity = alpha.astype(np.uint16)
    return ((colour * opacity + _BEHIND_TRANSPARENCY * (255 - opacity)) // 255).astype(np.uint8)
