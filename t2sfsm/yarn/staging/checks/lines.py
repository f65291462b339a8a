"""Checks the hashtags, speakers and markup values of lines, in every language."""

from collections.abc import Iterator
from contextlib import suppress

from t2sfsm.dialogue import Style
from t2sfsm.game import Assets, Audio
from t2sfsm.saving import Settings
from t2sfsm.text import Span, Styled, Text, split_speaker
from t2sfsm.yarn.compiler.tree import DialogueLine, Options
from t2sfsm.yarn.errors import Diagnostic, SourceLine, find_closest_name, suggest_name
from t2sfsm.yarn.staging.checks.assets import AssetChecker, capture_error
from t2sfsm.yarn.staging.project import line_tags
from t2sfsm.yarn.staging.project.line_tags import LINE_TAGS, OPTION_TAGS, render_template
from t2sfsm.yarn.staging.project.source import NovelSource

_YARN_TAGS = "line", "shadow", "lastline"


def check_lines(
    novel: NovelSource, assets: Assets, check_asset: AssetChecker
) -> Iterator[Diagnostic]:
    """Yield the diagnostics for each line and option, and for each row of a translation."""
    yield from _check_timeouts(novel)
    checker = _LineChecker(novel, assets, check_asset)
    lines = novel.story.program.lines_by_id
    for line in lines.values():
        yield from checker.check_hashtags(line)
        yield from checker.check_markup(line, line.template, line.source_line)
        message = checker.check_speaker(line)
        if message:
            yield line.source_line.make_diagnostic(line.offset, message, "warning")
    for _, line_id, text, source_line in novel.story.translations.rows:
        line = lines[line_id]
        yield from checker.check_markup(line, text, source_line)
        if checker.is_speaker_missing(line, text):
            hint = "Begin it with a name, and list that in the character's `names` in novel.toml."
            message = f"This row is narration, but {line.source_line} has a speaker. {hint}"
            yield source_line.make_diagnostic(0, message, "warning")


def _check_timeouts(novel: NovelSource) -> Iterator[Diagnostic]:
    """Warn of a `#timeout` that an earlier, unconditional option of its group supersedes."""
    for statement in novel.story.program.iterate_statements():
        if not isinstance(statement, Options):
            continue
        first_timed_line = None
        for branch in statement.branches:
            if not branch.line or line_tags.find_tag(branch.line, "timeout") is None:
                continue
            if first_timed_line:
                message = f"This #timeout has no effect, as {first_timed_line} also has one."
                yield branch.line.source_line.make_warning(branch.line.offset, message)
            elif not branch.guard:
                first_timed_line = branch.line.source_line


class _LineChecker:
    def __init__(self, novel: NovelSource, assets: Assets, check_asset: AssetChecker) -> None:
        self._novel = novel
        self._assets = assets
        self._settings = Settings()
        self._audio = Audio(assets, self._settings)
        self._audio.base_language = novel.story.languages[0]
        self._check_asset = check_asset
        self._directory_names = [path.name for path in assets.folder.glob("*/")]
        self._options: set[DialogueLine | None] = set()
        for statement in novel.story.program.iterate_statements():
            if isinstance(statement, Options):
                self._options.update(branch.line for branch in statement.branches)

    def check_hashtags(self, line: DialogueLine) -> Iterator[Diagnostic]:
        source_line, seen_names = line.source_line, set()
        for tag in line.tags:
            name, _, value = tag.partition(":")
            column = max(0, source_line.text.rfind(f"#{tag}"))
            if name not in LINE_TAGS + OPTION_TAGS:
                hint = self._suggest_hashtag(line, name)
                if hint:
                    message = f"#{name} has no effect. Did you mean {hint}?"
                    yield source_line.make_warning(column, message)
            elif name in seen_names:
                message = f"#{tag} has no effect, as the line already has a #{name} tag."
                yield source_line.make_warning(column, message)
            else:
                error = self._check_hashtag(line, name, value)
                if error:
                    yield source_line.make_diagnostic(column, error)
            seen_names.add(name)

    def _suggest_hashtag(self, line: DialogueLine, name: str) -> str | None:
        closest_name = find_closest_name(name, LINE_TAGS + OPTION_TAGS)
        if closest_name:
            return f"#{closest_name}"
        speaker = name not in _YARN_TAGS and line_tags.get_source_speaker(self._novel, line)
        if speaker and self._has_portrait(speaker, name):
            return f"#face:{name}"
        return None

    def _has_portrait(self, speaker: str, expression: str) -> bool:
        with suppress(ValueError):  # The words may not form a relative path.
            return bool(self._assets.find_path("image", self._get_image_name(speaker, expression)))
        return False

    def _check_hashtag(self, line: DialogueLine, name: str, value: str) -> str | None:
        if line in self._options and name in LINE_TAGS:
            return f"#{name} belongs on a line, not an option."
        if line not in self._options and name in OPTION_TAGS:
            return f"#{name} belongs on an option, not a line."
        if name == "timeout" or (name == "auto" and value):
            return capture_error(line_tags.parse_seconds, name, value)
        if name == "voice":
            return self._check_voice(line, value)
        if name == "face":
            return self._check_face(line, value)
        return None

    def _check_voice(self, line: DialogueLine, value: str) -> str | None:
        if not (value or line.is_tagged):
            return "#voice requires a name, as in #voice:hello, or a #line: tag."
        name = line_tags.get_voice_name(value, line.id)
        for language in self._novel.story.languages:
            self._settings.language = language
            try:
                file_name = self._audio.get_voice_file(name)
            except ValueError as error:
                return str(error)
            message = self._check_asset("sound", file_name)
            if message:
                return message
        return None

    def _check_face(self, line: DialogueLine, expression: str) -> str | None:
        if not expression:
            return "#face requires an expression, as in #face:happy."
        if self._has_speaker(line, line.template) is False:
            return f"#face:{expression} requires a line that has a speaker."
        speaker = line_tags.get_source_speaker(self._novel, line)
        if speaker is None:
            return None
        return self._check_asset("image", self._get_image_name(speaker, expression))

    def _get_image_name(self, speaker: str, expression: str) -> str:
        directory = line_tags.match_portrait_name(self._novel, speaker, self._directory_names)
        return f"{directory}/{expression}"

    def check_speaker(self, line: DialogueLine) -> str | None:
        """Return a warning for a misspelt speaker, or one with an expression as in Ren'Py."""
        declared_names = self._novel.config.character_keys
        if not declared_names and " " not in line.template.partition(":")[0]:
            return None
        text = render_template(line, line.template, "")
        speaker = text and split_speaker(text)[0]
        if not speaker or speaker in declared_names:
            return None
        name, *words = (word.strip("()") for word in speaker.split())
        expressions = [word for word in words if self._has_portrait(name, word)]
        if name in declared_names and len(words) == 1:
            expressions = words
        if expressions and line not in self._options:
            corrected_line = f"{name}: … #face:{expressions[-1]}"
            return f"An expression cannot follow the speaker's name. Write {corrected_line}"
        hint = suggest_name(speaker, declared_names)
        if hint:
            return f"{speaker} is not a declared character, so this is narration.{hint}"
        return None

    def is_speaker_missing(self, line: DialogueLine, translation: str) -> bool:
        """Return whether a line has a speaker, and its `translation` has none."""
        if line in self._options or self._has_speaker(line, translation) is not False:
            return False
        return bool(self._has_speaker(line, line.template))

    def _has_speaker(self, line: DialogueLine, template: str) -> bool | None:
        """Return whether `template` can have a speaker, or None if its markup is invalid."""
        text = render_template(line, template, next(iter(self._novel.config.characters), "Name"))
        if text is None:
            return None
        return self._novel.story.presenter.split(text)[0] is not None

    def check_markup(
        self, line: DialogueLine, template: str, source_line: SourceLine
    ) -> Iterator[Diagnostic]:
        if "[" not in template:
            return
        # A tag whose value differs between two renderings is computed at runtime.
        first, second = render_template(line, template, 1), render_template(line, template, 2)
        if first is None or second is None:
            return
        second_tags = {(span.name, span.get()) for span in second.spans}
        for span in first.spans:
            message = (span.name, span.get()) in second_tags and self._check_span(span)
            if message:
                yield source_line.make_diagnostic(
                    max(0, source_line.text.find(f"[{span.name}")), message
                )

    def _check_span(self, span: Span) -> str | None:
        message = capture_error(Styled, Text(" " * span.end, (span,)))
        if message:
            return message.partition(", ")[2]  # The diagnostic has its own location.
        if span.name == "color":
            return capture_error(lambda: Style(color=str(span.get())))
        if span.name == "icon":
            return self._check_asset("image", str(span.get()))
        return None
