"""Font fallback: each grapheme uses the first font that can draw it."""

import logging
import unicodedata
from functools import cache, partial
from itertools import groupby
from operator import itemgetter

from wcwidth import iter_graphemes

from t2sfsm.dialogue.fonts.faces import (
    AnyFace,
    FaceSpec,
    FontFace,
    ImageFace,
    get_required_characters,
)
from t2sfsm.dialogue.fonts.files import FontFile, detect_script, get_font_file
from t2sfsm.dialogue.fonts.regional_forms import HAN_SCRIPT, get_language_system
from t2sfsm.dialogue.style import Style
from t2sfsm.game import Assets, FontName
from t2sfsm.text import MAX_SIZE, RUBY_SIZE, Look

_BUILT_IN_FONTS = ("Noto Sans", "Noto Sans CJK")
# The shaper's default rules suit these scripts, so a line of Japanese stays one piece.
_DEFAULT_SHAPED_SCRIPTS = ("Latn", "Hani", "Hira", "Kana", "Bopo")

_logger = logging.getLogger("t2sfsm")


class FontSelector:
    """Selects a font file for each grapheme. The selection does not depend on the size."""

    def __init__(self, assets: Assets, names: tuple[FontName, ...]) -> None:
        self._assets = assets
        self._files = [
            get_font_file(assets, assets.get_font_path(name)) for name in names + _BUILT_IN_FONTS
        ]
        self.built_in_cjk_file = self._files[-1]
        self._user_files = self._files[: len(names)]
        self.emoji_files = [file for file in self._user_files if file.is_bitmap_emoji]
        self._text_files = [file for file in self._files if file not in self.emoji_files]
        self.get_file_and_script = cache(self._select_file_and_script)
        self.can_draw = cache(self._can_draw)

    def find_file(self, grapheme: str) -> FontFile | None:
        """Return the first file that can draw `grapheme`, or None."""
        files = self._text_files + self.emoji_files
        if "\ufe0f" in grapheme or "\U0001f000" <= grapheme[0] < "\U00020000":
            files = self.emoji_files + self._text_files
        return next((file for file in files if self.can_draw(file, grapheme)), None)

    def _can_draw(self, file: FontFile, grapheme: str) -> bool:
        characters = get_required_characters(grapheme)
        if file in self.emoji_files:
            characters = characters[:1]  # the font composes the rest of an emoji sequence
        if not file.has_glyphs(characters):
            return False
        if file not in self._user_files or file.can_render(characters):
            return True
        self._assets.get_or_create(("undrawable font", file), partial(_warn_undrawable_font, file))
        return False

    def _select_file_and_script(self, grapheme: str) -> tuple[FontFile, str | None]:
        file = self.find_file(grapheme)
        if file is None:
            file = self.find_file(grapheme[0]) or self.built_in_cjk_file
            characters = get_required_characters(grapheme)
            is_reported = any(user_file.has_glyphs(characters) for user_file in self._user_files)
            if not is_reported:  # a font that has the glyph but cannot draw it has its own warning
                warn = partial(_warn_missing_glyph, grapheme)
                self._assets.get_or_create(("missing glyph", grapheme), warn)
        script = detect_script(grapheme)
        if script in _DEFAULT_SHAPED_SCRIPTS:
            script = ""
        return file, script


class FontChain:
    """The fonts of one style at one scale, as the `Fonts` protocol of a layout."""

    def __init__(self, assets: Assets, style: Style, scale: float, language: str) -> None:
        self._assets = assets
        self._size = style.size
        self._scale = scale
        self._selector = _get_selector(assets, style.get_fonts(language))
        self._language_system = get_language_system(language)

    def get_size(self, look: Look) -> int:
        """Return the em size of `look` in pixels."""
        em = min(MAX_SIZE, (look.size or self._size) * look.size_factor) * self._scale
        if look.is_ruby_text:
            em *= RUBY_SIZE
        return max(1, round(em))

    def split_by_face(self, text: str, look: Look) -> list[tuple[str, AnyFace]]:
        """Split `text` into runs of one font and script, each with its face."""
        if look.icon is not None:
            return [(text, ImageFace(self._assets.image(look.icon), self.get_size(look)))]
        graphemes = list(iter_graphemes(text))
        selections = list(map(self._selector.get_file_and_script, graphemes))
        distinct_selections = set(selections)
        distinct_files = {file for file, _ in distinct_selections}
        distinct_scripts = {script for _, script in distinct_selections} - {None}
        if len(distinct_files) == 1 and len(distinct_scripts) <= 1:
            script = next(iter(distinct_scripts), None)
            return [(text, self._get_face(distinct_files.pop(), script, text, look))]
        files = [file for file, _ in selections]
        self._assign_punctuation_fonts(graphemes, files)
        scripts = _resolve_common_scripts([script for _, script in selections])
        runs = []
        groups = groupby(zip(files, scripts, graphemes, strict=True), itemgetter(0, 1))
        for (file, script), group in groups:
            run_text = "".join(map(itemgetter(2), group))
            runs.append((run_text, self._get_face(file, script, run_text, look)))
        return runs

    def _assign_punctuation_fonts(self, graphemes: list[str], files: list[FontFile]) -> None:
        """Give spaces and punctuation the font of the adjacent letters: … is higher in Japanese."""
        categories = [unicodedata.category(grapheme[0])[0] for grapheme in graphemes]
        if "L" not in categories:
            return
        letter_file = files[categories.index("L")]
        for index, category in enumerate(categories):
            if category == "L":
                letter_file = files[index]
            elif category in "PZ" and self._selector.can_draw(letter_file, graphemes[index]):
                files[index] = letter_file

    def _get_face(self, file: FontFile, script: str | None, text: str, look: Look) -> AnyFace:
        size = self.get_size(look)
        if file in self._selector.emoji_files:
            return ImageFace(self._assets.font(file.path, 8), size)
        if look.bold or look.italic:
            file = file.find_variant(get_required_characters(text), look.bold, look.italic)
        spec = FaceSpec(file, size, look.bold, look.italic, script or "", file.get_subset(text))
        if self._language_system and file is self._selector.built_in_cjk_file and not script:
            spec = spec._replace(script=HAN_SCRIPT, language_system=self._language_system)
        return self._assets.get_or_create(("face", spec), partial(FontFace, self._assets, spec))


def find_missing_characters(
    assets: Assets, style: Style, text: str, language: str = ""
) -> list[str]:
    """Return the graphemes of `text` that no font can draw, each once, in order.

    Args:
        assets: The assets that contain the style's fonts.
        style: The style whose fonts, and then the built-in ones, are tried.
        text: Plain text.
        language: The language tag that selects among `style.language_fonts`.

    Raises:
        OSError: One of the style's fonts is missing or invalid.
    """
    selector = _get_selector(assets, style.get_fonts(language))
    graphemes = dict.fromkeys(iter_graphemes(text))
    return [grapheme for grapheme in graphemes if selector.find_file(grapheme) is None]


def _get_selector(assets: Assets, names: tuple[FontName, ...]) -> FontSelector:
    return assets.get_or_create(("font selector", names), partial(FontSelector, assets, names))


def _resolve_common_scripts(scripts: list[str | None]) -> list[str | None]:
    """Replace each None with the previous script, or at the start with the first script."""
    current_script = next((script for script in scripts if script is not None), None)
    resolved = []
    for script in scripts:
        if script is not None:
            current_script = script
        resolved.append(current_script)
    return resolved


def _warn_missing_glyph(grapheme: str) -> None:
    code_points = [f"U+{ord(char):04X} {unicodedata.name(char, '')}" for char in grapheme[:4]]
    _logger.warning(
        "No font has %s, so it is drawn as a box. Add one that does: Style(fonts=[...]), or "
        "`font` in a novel's novel.toml.",
        ", ".join(map(str.strip, code_points)),
    )


def _warn_undrawable_font(file: FontFile) -> None:
    _logger.warning(
        "SDL cannot draw glyphs of the font %s, so the next font is used for them. COLRv1 and SVG "
        "glyphs are unsupported: use a bitmap build, such as NotoColorEmoji.ttf.",
        file.path,
    )
