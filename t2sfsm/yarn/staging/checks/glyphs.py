"""Finds the characters that no font of the novel can draw."""

from collections.abc import Iterator

from t2sfsm.dialogue import find_missing_characters
from t2sfsm.game import Assets
from t2sfsm.yarn.compiler.tree import Assignment, get_constant
from t2sfsm.yarn.errors import Diagnostic, SourceLine
from t2sfsm.yarn.staging.player.windows import create_box_style
from t2sfsm.yarn.staging.project.source import NovelSource

_MAX_LISTED_COUNT = 8


def check_glyphs(novel: NovelSource, assets: Assets) -> Iterator[Diagnostic]:
    """Yield one warning for each file and language, at the first line with a missing glyph."""
    style = create_box_style(novel.config)
    groups: dict[tuple[object, str], list[tuple[str, SourceLine]]] = {}
    for language, text, source_line in _list_texts(novel):
        groups.setdefault((source_line.path, language), []).append((text, source_line))
    for (_, language), entries in groups.items():
        # One call for all the distinct words is much faster than one call for each line.
        words = dict.fromkeys(word for text, _ in entries for word in text.split())
        missing = find_missing_characters(assets, style, " ".join(words), language)
        affected_lines = [line for text, line in entries if any(item in text for item in missing)]
        if affected_lines:
            first_line = affected_lines[0]
            listed = ", ".join(f"{c} (U+{ord(c[0]):04X})" for c in missing[:_MAX_LISTED_COUNT])
            message = (
                f"No font has {listed} (missing characters: {len(missing)}, affected lines: "
                f"{len(affected_lines)}). Add a font under [fonts] in novel.toml: "
                f'{language} = "fonts/NAME".'
            )
            yield first_line.make_warning(max(0, first_line.text.find(missing[0])), message)


def _list_texts(novel: NovelSource) -> Iterator[tuple[str, str, SourceLine]]:
    """Yield the language, text and source line of everything that the author shows."""
    story, config = novel.story, novel.config
    base_language = story.languages[0]
    for line in story.program.lines_by_id.values():
        yield base_language, line.template, line.source_line
    for language, _, text, source_line in story.translations.rows:
        yield language, text, source_line
    values = [declaration.value for declaration in story.program.declarations]
    statements = story.program.iterate_statements()
    values += (statement.value for statement in statements if isinstance(statement, Assignment))
    for expression in values:
        yield base_language, str(get_constant(expression)), expression.source_line
    for key, value in (("title", config.title), ("credits", config.credits)):
        if value:
            yield base_language, value, novel.find_config_line(key)
    for index, title_row in enumerate(config.title_screen.rows):
        yield base_language, title_row.label, novel.find_config_line("title_screen", "rows", index)
    for language, translations in config.translations.items():
        for source_text, text in translations.items():
            yield language, text, novel.find_config_line("translations", language, source_text)
