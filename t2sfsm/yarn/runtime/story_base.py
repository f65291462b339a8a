"""The part of a story that the runtime uses. `Story` adds loading, registration and saving."""

from pathlib import Path
from typing import Any

from t2sfsm.yarn.compiler.tree import DialogueLine, Program
from t2sfsm.yarn.errors import SourceLine, suggest_name
from t2sfsm.yarn.runtime.bindings import Binding
from t2sfsm.yarn.runtime.edits.outline import Outlines
from t2sfsm.yarn.runtime.memory import Memory
from t2sfsm.yarn.runtime.presenter import Presenter
from t2sfsm.yarn.translation.translations import Translations

SALIENCY_STRATEGIES = (
    "first",
    "best",
    "best_least_recently_seen",
    "random_best_least_recently_seen",
)


class StoryBase:
    """A compiled program, with its state, its translations and its Python bindings."""

    program: Program
    outlines: Outlines
    translations: Translations
    paths: tuple[Path, ...]
    """Every file that was read, scripts first."""

    def __init__(self) -> None:
        self.presenter = Presenter()
        self.language: str | None = None
        """The language of the next line. None follows the game's settings."""
        self.commands: dict[str, Binding] = {}
        self.functions: dict[str, Binding] = {}
        self.memory = Memory()
        self._saliency = "random_best_least_recently_seen"

    @property
    def saliency(self) -> str:
        """The name of the strategy that selects one of a group's lines or nodes."""
        return self._saliency

    @saliency.setter
    def saliency(self, strategy: str) -> None:
        if strategy not in SALIENCY_STRATEGIES:
            expected = ", ".join(SALIENCY_STRATEGIES)
            raise ValueError(f"saliency must be one of {expected}; got {strategy!r}.")
        self._saliency = strategy

    @property
    def nodes(self) -> tuple[str, ...]:
        """The title of every node, in source order. A group's title appears once."""
        return tuple(self.program.nodes_by_title)

    @property
    def lines(self) -> dict[str, str]:
        """The source text of every line and option by its id, in source order."""
        return {line_id: line.template for line_id, line in self.program.lines_by_id.items()}

    @property
    def languages(self) -> tuple[str, ...]:
        """The tag of the script's own language, followed by those of its translations."""
        return self.translations.languages

    def get_template(self, line: DialogueLine, context: Any) -> tuple[str, str]:
        """Return the text of `line` for the current language, and the language that it is in."""
        settings = getattr(getattr(context, "game", None), "settings", None)
        language = self.language or getattr(settings, "language", "")
        return self.translations.get_template(line, language)

    def describe_missing_node(self, name: str) -> str | None:
        """Return an error message if `name` is neither a title nor `Group.Subtitle`."""
        entry_points = self.program.entry_points
        if name in entry_points:
            return None
        hint = suggest_name(str(name), entry_points) or f" The first is {self.nodes[0]}."
        return f"There is no node {name}.{hint}"

    def require_node(self, name: str) -> None:
        """Raise `YarnError` unless `name` can be played."""
        message = self.describe_missing_node(name)
        if message:
            path, number, _ = self.program.nodes[0].source_line
            raise SourceLine(path, number).make_error(0, message)
