"""Checks the assets, variables, nodes and translations that `novel.toml` refers to."""

from collections.abc import Iterator

import pygame

from t2sfsm.languages import read_ui_strings
from t2sfsm.yarn.compiler.tree import Assignment, get_constant
from t2sfsm.yarn.errors import Diagnostic, suggest_name
from t2sfsm.yarn.files.language_names import describe_unknown_language
from t2sfsm.yarn.staging.checks.assets import AssetChecker
from t2sfsm.yarn.staging.player.windows import create_box_style
from t2sfsm.yarn.staging.project.config import Config, normalize_variable
from t2sfsm.yarn.staging.project.config_reader import KeyPath, format_keys
from t2sfsm.yarn.staging.project.source import NovelSource

_BUILT_IN_TITLE_ROWS = "Continue", "New game", "Load", "Settings", "Credits", "Quit"

type _Errors = Iterator[tuple[KeyPath, str | None]]


def check_config(novel: NovelSource, check_asset: AssetChecker) -> Iterator[Diagnostic]:
    """Yield the errors in `novel.toml` that prevent the game from starting."""
    errors = (
        *_check_assets(novel.config, check_asset),
        *_check_rects(novel.config),
        *_check_persistent_variables(novel),
        *_check_title_rows(novel),
    )
    for keys, message in errors:
        if message:
            yield novel.find_config_line(*keys).make_diagnostic(0, message)


def _check_assets(config: Config, check_asset: AssetChecker) -> _Errors:
    references: list[tuple[KeyPath, str, str | None]] = [
        (("font",), "font", config.font),
        (("icon",), "image", config.icon),
        (("text_box", "frame"), "image", config.text_box.frame),
        (("text_box", "portrait"), "image", config.text_box.portrait),
        (("text_box", "sound"), "sound", config.text_box.sound),
        (("title_screen", "picture"), "image", config.title_screen.picture),
        (("title_screen", "logo"), "image", config.title_screen.logo),
        (("title_screen", "music"), "sound", config.title_screen.music),
    ]
    for key, character in config.characters.items():
        references.append((("characters", key, "sound"), "sound", character.sound))
        references.append((("characters", key, "portrait"), "image", character.portrait))
    for language, fonts in config.fonts.items():
        references += ((("fonts", language), "font", font) for font in fonts)
    for keys, kind, name in references:
        if name:
            yield keys, check_asset(kind, name)


def _check_rects(config: Config) -> _Errors:
    screen = pygame.Rect((0, 0), config.size)
    for section, rect in (("text_box", config.text_box.rect), ("choices", config.choices.rect)):
        if rect and not (min(rect[2:]) > 0 and screen.contains(rect)):
            keys = section, "rect"
            expected = f"[left, top, width, height] within {[*config.size]}"
            yield keys, f"{format_keys(keys)} must be {expected}, not {[*rect]}."
    text_size = create_box_style(config).size
    minimum_size = [6 * text_size, 3 * text_size]
    rect = config.choices.rect
    if rect and not pygame.Rect(rect).contains(rect[:2], minimum_size):
        yield ("choices", "rect"), f"choices.rect must be at least {minimum_size} in size."


def _check_persistent_variables(novel: NovelSource) -> _Errors:
    variables = novel.story.program.initial_values
    for name in map(normalize_variable, novel.config.persistent):
        if name not in variables:
            hint = suggest_name(name, variables) or f" Write <<declare {name} = false>>."
            yield ("persistent",), f"The story has no variable {name}.{hint}"


def _check_title_rows(novel: NovelSource) -> _Errors:
    persistent_names = [*map(normalize_variable, novel.config.persistent)]
    labels = {*_BUILT_IN_TITLE_ROWS}
    for index, row in enumerate(novel.config.title_screen.rows):
        keys = "title_screen", "rows", index
        yield (*keys, "node"), novel.story.describe_missing_node(row.node)
        if row.label in labels:
            yield (*keys, "label"), f"The title screen already has a row {row.label!r}."
        labels.add(row.label)
        name = row.when and normalize_variable(row.when)
        if name and name not in persistent_names:
            hint = suggest_name(name, persistent_names) or f' Write persistent = ["{name}"].'
            yield (*keys, "when"), f"when must be one persistent variable, not {name}.{hint}"


def check_config_translations(novel: NovelSource) -> Iterator[Diagnostic]:
    """Yield a warning for each unknown language code, and each translation that is never used."""
    config = novel.config
    warnings: dict[KeyPath, str | None] = {}
    if config.language:
        warnings["language",] = describe_unknown_language(config.language)
    for language in config.fonts:
        warnings["fonts", language] = describe_unknown_language(language)
    known_texts = _collect_translatable_texts(novel)
    python_source = ""
    if config.commands:  # The novel's code may pass any string literal to `word`.
        python_source = "".join(p.read_text("utf-8", "replace") for p in novel.folder.glob("*.py"))
    for language, translations in config.translations.items():
        warnings["translations", language] = describe_unknown_language(language)
        for text in translations:
            if text not in known_texts and text not in python_source:
                hint = (
                    suggest_name(text, known_texts) or " Script lines are translated in CSV tables."
                )
                message = f"No title, credit, name or menu has the text {text!r}.{hint}"
                warnings["translations", language, text] = message
    for keys, warning in warnings.items():
        if warning:
            yield novel.find_config_line(*keys).make_diagnostic(0, warning, "warning")


def _collect_translatable_texts(novel: NovelSource) -> set[str]:
    config, program = novel.config, novel.story.program
    texts = {*read_ui_strings(), *map(str, program.initial_values.values())}
    texts.update(row.label for row in config.title_screen.rows)
    for text in (novel.title, config.credits or ""):
        texts.update([text, *text.split("\n")])
    for statement in program.iterate_statements():
        if isinstance(statement, Assignment):
            texts.add(str(get_constant(statement.value)))
    return texts
