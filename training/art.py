"""Freely licensed icons and fonts: fetches them, and renders the icons once into one file."""

import json
import random
import re
import subprocess
import tarfile
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

ICONIFY = "@iconify/json@2.2.562"
LICENCES = {"MIT", "Apache-2.0", "ISC", "OFL-1.1", "CC0-1.0", "CC-BY-3.0", "CC-BY-4.0", "Unlicense"}
BITMAPS = ("famfamfam-silk", "tango-icon-theme")
FONTS = (
    "bebas-neue cabin cantarell comic-neue dejavu-core dotgothic16 league-spartan liberation2 lobster "
    "open-sans play quicksand sixtyfour vollkorn yanone-kaffeesatz"
)
SIDE = 64
OTHER, FLAG = "other", "national-flag"
SYMBOLS: dict[str, str] = tomllib.loads(Path(__file__).with_name("symbols.toml").read_text())["symbols"]

_STYLE = re.compile(
    r"(-(outlined?|fill|filled|solid|line|linear|bold|regular|light|thin|duotone|twotone|sharp|round|rounded"
    r"|flat|remix|o|f|alt|16|20|24|32|48|blue))+$|^(baseline|outline|round|sharp|twotone)-"
)
_SKIPPED = re.compile(
    r"logo|brand|crypto|token|svg|devicon|skill|selfhst|simple-icons|line-md|^cib$|^bxl$|^gcp$"
)
_SKIPPED_TOO = re.compile(r"^fluent-emoji$|meteocons|vscode|icon-theme|catppuccin|file-icons|flag|^cif$")
_PICTURES = ("game-icons", "noto-v1", "fluent-emoji-flat", "fxemoji", "emojione", "streamline-emojis")
_PER_SET, _PER_SYMBOL, _PER_PICTURE_SET = 4, 130, 450

_Source = tuple[str, str | Path]
"""The icon's set, and its SVG text or its file."""


def fetch(folder: Path) -> None:
    """Needs npm and Debian's apt-get, and installs nothing."""
    (folder / "deb").mkdir(parents=True, exist_ok=True)
    if not (folder / "package").exists():
        subprocess.run(["npm", "pack", "--silent", ICONIFY], cwd=folder, check=True)
        with tarfile.open(next(folder.glob("iconify-json-*.tgz"))) as archive:
            archive.extractall(folder, filter="data")
    if not (folder / "deb/root").exists():
        packages = [*BITMAPS, *(f"fonts-{name}" for name in FONTS.split())]
        subprocess.run(["apt-get", "download", *packages], cwd=folder / "deb", check=True)
        for package in sorted((folder / "deb").glob("*.deb")):
            subprocess.run(["dpkg", "-x", package, folder / "deb/root"], check=True)


def render(folder: Path) -> None:
    """Writes icons.npz, and credits.md for the sets that it drew on."""
    sets = json.loads((folder / "package/collections.json").read_text())
    chance = random.Random(0)
    images, symbols, coloured, used = [], [], [], set()
    for symbol, sources in _sources(folder, sets, chance).items():
        if symbol in SYMBOLS:
            # Sets in colour are few, and are the most like a game's art.
            paint = [item for item in sources if sets.get(item[0], {"palette": True}).get("palette")]
            plain = [item for item in sources if item not in paint]
            sources = [
                item for part in (paint, plain) for item in chance.sample(part, min(len(part), _PER_SYMBOL))
            ]
        for name, source in sources:
            if (image := _drawn(source)) is not None:
                images.append(np.asarray(image))
                symbols.append(symbol)
                coloured.append(isinstance(source, Path) or "currentColor" not in source)
                used.add(name)
    np.savez(folder / "icons.npz", format=1, images=images, symbols=symbols, coloured=coloured)
    rows = [
        f"| {about['name']} | {about['author']['name']} | {about['license']['spdx']} |\n"
        for name, about in sorted(sets.items())
        if name in used
    ]
    (folder / "credits.md").write_text("".join(rows), encoding="utf-8")


def _sources(folder: Path, sets: dict[str, Any], chance: random.Random) -> dict[str, list[_Source]]:
    symbol_of = {stem: symbol for symbol, stems in SYMBOLS.items() for stem in stems.split()}
    found: dict[str, list[_Source]] = defaultdict(list)
    for name, about in sets.items():
        if about["license"].get("spdx") not in LICENCES or _SKIPPED.search(name) or _SKIPPED_TOO.search(name):
            continue
        mine = defaultdict(list)
        for icon, svg in _icons(folder, name):
            if symbol := symbol_of.get(icon) or symbol_of.get(_STYLE.sub("", icon)):
                mine[symbol].append(svg)
            elif name in _PICTURES and _is_unrelated(icon, symbol_of):
                mine[OTHER].append(svg)
        for symbol, svgs in mine.items():
            most = _PER_PICTURE_SET if symbol == OTHER else _PER_SET
            found[symbol] += [(name, svg) for svg in chance.sample(svgs, min(most, len(svgs)))]
    found[FLAG] = [("flagpack", svg) for _, svg in _icons(folder, "flagpack")]
    icons = folder / "deb/root/usr/share/icons"
    for path in sorted([*icons.glob("silk/16x16/*.png"), *icons.glob("Tango/[13][62]x*/*/*.png")]):
        if symbol := symbol_of.get(_STYLE.sub("", path.stem.replace("_", "-"))):
            found[symbol].append(("bitmaps", path))
    return found


def _is_unrelated(icon: str, stems: dict[str, str]) -> bool:
    return not re.search(r"skin-tone|button|square|circle|keycap|letter|face", icon) and not any(
        word in stems for word in icon.split("-")
    )


def _icons(folder: Path, name: str) -> Iterator[tuple[str, str]]:
    data = json.loads((folder / f"package/json/{name}.json").read_text(encoding="utf-8"))
    for icon, about in data["icons"].items():
        left, top, width, height = (
            about.get(key, data.get(key, default))
            for key, default in (("left", 0), ("top", 0), ("width", 16), ("height", 16))
        )
        head = '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
        yield icon, f'{head} color="#fff" viewBox="{left} {top} {width} {height}">{about["body"]}</svg>'


def _drawn(source: str | Path) -> Image.Image | None:
    """Cut to its ink, and centred on a square."""
    import resvg_py

    try:
        file = (
            source
            if isinstance(source, Path)
            else BytesIO(
                bytes(resvg_py.svg_to_bytes(svg_string=source, width=SIDE + 16, skip_system_fonts=True))
            )
        )
    except ValueError:
        return None
    image = Image.open(file).convert("RGBA")
    if not (ink := image.getchannel("A").point(lambda alpha: alpha > 40).getbbox()):
        return None
    image = image.crop(ink)
    width, height = (max(1, round(side * SIDE / max(image.size))) for side in image.size)
    square = Image.new("RGBA", (SIDE, SIDE))
    square.paste(image.resize((width, height)), ((SIDE - width) // 2, (SIDE - height) // 2))
    return square
