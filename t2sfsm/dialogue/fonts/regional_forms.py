"""Chinese glyph forms from the built-in CJK font, whose default forms are Japanese.

The font has the Chinese forms as substitutions for each OpenType language system, but pygame cannot
pass a language to the shaper. So a copy of the font makes that language system the default.
"""

from pathlib import Path
from struct import iter_unpack, pack_into, unpack_from

from t2sfsm.languages import match_language

HAN_SCRIPT = "Hani"
_LANGUAGE_SYSTEMS = frozendict({"zh-Hans": "ZHS ", "zh-Hant": "ZHT ", "zh-HK": "ZHH "})


def get_language_system(language: str) -> str:
    """Return the OpenType language system for a Chinese language tag, and otherwise `""`."""
    for tag in match_language(language, _LANGUAGE_SYSTEMS):
        return _LANGUAGE_SYSTEMS[tag]
    return ""


def read_localized_font(path: Path, language_system: str) -> bytes:
    """Return the font at `path`, with `language_system` as the default of its Han script."""
    data = bytearray(path.read_bytes())
    (table_count,) = unpack_from(">H", data, 4)
    table_offsets = dict(iter_unpack(">4s4xI4x", data[12 : 12 + 16 * table_count]))
    gsub = table_offsets[b"GSUB"]
    script_list = gsub + unpack_from(">H", data, gsub + 4)[0]
    script = script_list + _read_records(data, script_list)[b"hani"]
    # A script table is the offset of its default language system, and then records of the others.
    pack_into(">H", data, script, _read_records(data, script + 2)[language_system.encode()])
    return bytes(data)


def _read_records(data: bytearray, offset: int) -> dict[bytes, int]:
    """Read a 16-bit count at `offset`, and that many pairs of a tag and a 16-bit offset."""
    (count,) = unpack_from(">H", data, offset)
    return dict(iter_unpack(">4sH", data[offset + 2 : offset + 2 + 6 * count]))
