"""Converts a novel's lines and options to states, and applies their hashtags."""

import re
from collections.abc import Sequence
from typing import Any

from t2sfsm import states
from t2sfsm.dialogue import Ask, Option, Say, TextWindow
from t2sfsm.machine import State
from t2sfsm.text import Span, Text, split_speaker
from t2sfsm.yarn.runtime.presenter import Line, Presenter
from t2sfsm.yarn.staging.player import windows
from t2sfsm.yarn.staging.player.choice_layout import find_choices_rect
from t2sfsm.yarn.staging.player.timed_choice import TimedChoice
from t2sfsm.yarn.staging.project import line_tags
from t2sfsm.yarn.staging.project.source import NovelSource
from t2sfsm.yarn.staging.stage import commands

_SPEAKER_TAG = "character"
# A name before a Japanese quotation or thought. Parentheses that a sentence continues after
# contain a reading, not a thought.
_QUOTED_SPEAKER_PATTERN = re.compile(
    r"\s*([^「『（]+?)\s*(?=[「『]|（(?:[^（）]|（[^（）]*）)*）\s*(?:$|[「『]))"
)


class NovelPresenter(Presenter):
    """Shows lines in a novel's windows, with its declared characters and its hashtags."""

    def __init__(self, novel: NovelSource) -> None:
        self._novel = novel

    def split(self, whole: Text) -> tuple[str | None, Text]:
        """If any character is declared, only a declared name or a variable's value is a speaker."""
        speaker, text = split_speaker(whole)
        if not self._novel.config.characters or (speaker and self._is_speaker(speaker)):
            return speaker, text
        mark = next((span for span in whole.spans if span.name == _SPEAKER_TAG), None)
        if mark and not re.search("[:：]", whole.plain[mark.start : mark.end]):
            return speaker, text  # The script has an explicit `[character]` tag.
        spans = [span for span in whole.spans if span is not mark]
        match = _QUOTED_SPEAKER_PATTERN.match(whole.plain)
        if match and self._is_speaker(match[1]):
            spans.insert(0, Span(_SPEAKER_TAG, 0, match.end(), (("name", match[1]),)))
        return split_speaker(Text(whole.plain, tuple(spans)))

    def _is_speaker(self, name: str) -> bool:
        if name in self._novel.config.character_keys:
            return True
        story = self._novel.story
        return name in (story.program.initial_values | story.memory.values).values()

    def line(self, line: Line, context: Any) -> State:
        window = windows.find_active_window(context.scene)
        if line.tag("card") is not None:
            window = windows.get_or_create_card(context)
        say = Say(
            line.text,
            line.speaker,
            window=window,
            line_id=line.id,
            voice=_get_voice(line, context),
            auto=_get_auto_advance(line),
        )
        return _chain_states(self._update_stage(line, context), say)

    def options(self, prompt: Line | None, options: Sequence[Line], context: Any) -> State | None:
        if not any(option.available for option in options):
            return self.line(prompt, context) if prompt else None
        window = windows.find_active_window(context.scene)
        entrance = self._update_stage(prompt, context)
        covers_text_box = False
        if window is not None:
            window.choices_rect, covers_text_box = find_choices_rect(window, context)
        if prompt and (covers_text_box or prompt.tag("card") is not None):
            question = self._create_question(None, options, window, context)
            return _chain_states(entrance, _chain_states(self.line(prompt, context), question))
        return _chain_states(entrance, self._create_question(prompt, options, window, context))

    def _create_question(
        self, prompt: Line | None, options: Sequence[Line], window: TextWindow | None, context: Any
    ) -> State:
        menu = [*map(self._create_option, options)]
        if prompt is None:
            question = Ask("", menu, window=window)
        else:
            voice = _get_voice(prompt, context)
            question = Ask(
                prompt.text, menu, prompt.speaker, window=window, line_id=prompt.id, voice=voice
            )
        for index, option in enumerate(options):
            timeout = option.tag("timeout")
            if option.available and timeout is not None:
                return TimedChoice(question, line_tags.parse_seconds("timeout", timeout), index)
        return question

    def _create_option(self, line: Line) -> Option:
        hides = self._novel.config.unavailable_options == "hide" or line.tag("hide") is not None
        is_hidden = hides and not line.available
        return Option(line.text, line.available, line_id=line.id, hidden=is_hidden)

    def _update_stage(self, line: Line | None, context: Any) -> State | None:
        """Apply `#face` and the speaker highlight. Return the state of an entrance, if any."""
        expression = line.tag("face") if line else None
        highlights = self._novel.config.highlight_speaker
        if expression is None and not highlights:
            return None
        stage = commands.get_stage(context)
        portrait_name = entrance = None
        if line and line.speaker:
            # A translation may use a name that `novel.toml` does not list.
            source = self._novel.story.program.lines_by_id[line.id]
            speaker = line_tags.get_source_speaker(self._novel, source) or line.speaker
            portrait_name = line_tags.match_portrait_name(self._novel, speaker, stage.portraits)
        if expression is not None:
            if portrait_name is None:
                raise ValueError(f"#face:{expression} requires a line that has a speaker.")
            entrance = commands.face(context, portrait_name, expression)
        if highlights:
            stage.speaker = portrait_name
        return entrance


def _chain_states(first: State | None, second: State) -> State:
    if first is None:
        return second
    return states.Sequence(first, second)


def _get_voice(line: Line, context: Any) -> str | None:
    tag_value = line.tag("voice")
    if tag_value is None:
        return None
    name, game = line_tags.get_voice_name(tag_value, line.id), context.game
    if game.live and not game.assets.check_sound(game.audio.get_voice_file(name)):
        return None
    return name


def _get_auto_advance(line: Line) -> bool | float:
    tag_value = line.tag("auto")
    if tag_value:
        return line_tags.parse_seconds("auto", tag_value)
    return tag_value is not None
