"""Typefaces for generated pages: the well-known ones that this machine has, else Pillow's own."""

from functools import cache, lru_cache
from pathlib import Path

from PIL import ImageFont

Face = tuple[Path | None, Path | None]
"""The regular and the bold file of one family."""

FOLDERS = ("/usr/share/fonts", "/usr/local/share/fonts", "/System/Library/Fonts", "/Library/Fonts")
FAMILIES = {
    "sans": "LiberationSans LiberationSansNarrow DejaVuSans DejaVuSansCondensed Carlito Lato "
    "OpenSans Roboto NimbusSans NotoSans Ubuntu Arial Verdana cmunss/cmunsx",
    "serif": "LiberationSerif DejaVuSerif Caladea NimbusRoman C059 P052 NotoSerif EBGaramond12 "
    "Georgia cmunrm/cmunbx",
    "journal": "cmunrm/cmunbx NimbusRoman LiberationSerif",
    "italic": "cmunti LiberationSerif-Italic DejaVuSerif-Italic",
    "mono": "LiberationMono DejaVuSansMono NimbusMonoPS cmuntt",
    "hand": "Breip dkg Kristi DancingScript SteveHand Delphine Humor-Sans Z003-MediumItalic",
}
STAND_INS = {"hand": "italic", "italic": "serif", "journal": "serif", "serif": "sans"}


@cache
def _installed() -> dict[str, Path]:
    files = sorted(path for folder in FOLDERS for path in Path(folder).rglob("*.[ot]tf"))
    return {path.stem.lower(): path for path in files}


def _first(*stems: str) -> Path | None:
    return next((_installed()[s.lower()] for s in stems if s.lower() in _installed()), None)


@cache
def faces(kind: str) -> list[Face]:
    """The installed families of one of the kinds in `FAMILIES`. Never empty."""
    found: list[Face] = []
    for family in FAMILIES[kind].split():
        name, _, bold = family.partition("/")
        if regular := _first(name, f"{name}-Regular", f"{name}-Roman"):
            found.append((regular, _first(bold, f"{name}-Bold", f"{name} Bold") or regular))
    return found or (faces(STAND_INS[kind]) if kind in STAND_INS else [(None, None)])


@lru_cache(maxsize=256)
def font(path: Path | None, size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    if path is None:
        return ImageFont.load_default(size)
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)
