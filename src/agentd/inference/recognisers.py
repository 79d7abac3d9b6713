"""Text recognisers for the scripts that the shipped one lacks. Each is downloaded on first use."""

import http.client
import os
import re
import shutil
import unicodedata
import urllib.request
from pathlib import Path
from typing import NamedTuple

import structlog

from agentd.errors import ModelError
from agentd.folders import cache_folder, replacing
from agentd.inference import checksums, hub

SOURCE = "https://www.modelscope.cn/models/RapidAI/RapidOCR/resolve/v3.10.0/onnx/PP-OCRv5/rec"
"""Where rapidocr itself fetches them."""
FILE_SUFFIX = ".onnx"


class Download(NamedTuple):
    name: str
    checksum: str
    script: str
    """As the names of its letters begin in Unicode."""
    languages: str


DOWNLOADS = (
    Download(
        "eslav_PP-OCRv5_rec_mobile.onnx",
        "08705d6721849b1347d26187f15a5e362c431963a2a62bfff4feac578c489aab",
        "CYRILLIC",
        "ru uk be",
    ),
    Download(
        "cyrillic_PP-OCRv5_rec_mobile.onnx",
        "90f761b4bfcce0c8c561c0cb5c887b0971d3ec01c32164bdf7374a35b0982711",
        "CYRILLIC",
        "bg sr mk kk mn",
    ),
    Download(
        "korean_PP-OCRv5_rec_mobile.onnx",
        "cd6e2ea50f6943ca7271eb8c56a877a5a90720b7047fe9c41a2e541a25773c9b",
        "HANGUL",
        "ko",
    ),
)
_SHIPPED_LANGUAGES = "en de fr es it pt nl pl cs sk hu ro tr sv da no nb fi et lv lt hr sl ca id ms el zh ja"
_UNREAD_SCRIPTS = ("CYRILLIC", "HANGUL", "ARABIC", "HEBREW", "THAI", "DEVANAGARI", "GEORGIAN", "ARMENIAN")


def is_file(language: str) -> bool:
    return language.lower().endswith(FILE_SUFFIX)


def code_of(language: str) -> str:
    """ru for ru-RU. Raises ValueError if no recogniser is known for it."""
    code = re.split("[-_]", language.casefold())[0]
    if code not in _SHIPPED_LANGUAGES.split() and not _download_for(code):
        codes = ", ".join(code for download in DOWNLOADS for code in download.languages.split())
        raise ValueError(
            f"no recogniser is known for '{language}'. Give one of {codes}, or a PP-OCR recogniser's "
            f"{FILE_SUFFIX} file. Latin, Greek, Chinese and Japanese text needs no language."
        )
    return code


def why_unread(text: str, language: str | None = None) -> str | None:
    """The cause and the remedy, if the recogniser for that language cannot read the text's script."""
    scripts = {unicodedata.name(char, "?").split()[0] for char in text if char.isalpha()}
    script = next((script for script in _UNREAD_SCRIPTS if script in scripts), None)
    own = _download_for(language or "")
    if script is None or is_file(language or "") or (own and own.script == script):
        return None
    codes = (f'"{download.languages.split()[0]}"' for download in DOWNLOADS if download.script == script)
    value = next(codes, f"the {FILE_SUFFIX} file of a PP-OCR recogniser")
    return f"{script.title()} letters are read only if the game's config has language = {value}"


def recogniser_file(language: str | None) -> Path | None:
    """None stands for the shipped one."""
    if language and is_file(language):
        return Path(os.path.expandvars(language)).expanduser()
    if (download := _download_for(language or "")) is None:
        return None
    path = cache_folder() / "models" / "PP-OCR" / download.name
    if not checksums.matches(path, download.checksum):
        with hub.writing(path.parent):
            if not checksums.matches(path, download.checksum):  # another process may have fetched it
                _fetch(download, path)
    return path


def _download_for(code: str) -> Download | None:
    return next((download for download in DOWNLOADS if code in download.languages.split()), None)


def _fetch(download: Download, path: Path) -> None:
    url = f"{SOURCE}/{download.name}"
    by_hand = f"Try again, or fetch {url} yourself and give its path as the config's language."
    structlog.get_logger().info("downloading a model", model=download.name, licence="Apache-2.0", notice=True)
    with replacing(path) as draft:
        with draft.open("wb") as file:
            try:
                with urllib.request.urlopen(url, timeout=hub.CONNECT_TIMEOUT_S) as reply:
                    shutil.copyfileobj(reply, file)
            except (OSError, http.client.HTTPException) as error:
                raise ModelError(f"Cannot download the text recogniser: {error}. {by_hand}") from error
        if not checksums.matches(draft, download.checksum):
            raise ModelError(f"The text recogniser arrived damaged, and has been deleted. {by_hand}")
