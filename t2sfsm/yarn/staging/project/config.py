"""The schema of `novel.toml`: each field is a key. docs/visual-novels.md describes them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Literal, NamedTuple

CONFIG_FILE_NAME = "novel.toml"


class Range(NamedTuple):
    """The inclusive bounds of a number."""

    minimum: float
    maximum: float


# These are not `type` statements, so that the reader gets their values from the annotations.
Color = Annotated[str, "color"]
Length = Annotated[int, Range(0, 8192)]
ScreenLength = Annotated[int, Range(160, 8192)]
OutlineWidth = Annotated[int, Range(0, 32)]
Rect = tuple[Length, Length, Length, Length]


@dataclass(frozen=True)
class TextBox:
    """`[text_box]`. The default of an omitted key is proportional to the novel's `size`."""

    rect: Rect | None = None
    size: Annotated[int, Range(6, 200)] | None = None
    padding: Length | None = None
    color: Color | None = None
    background: Color | None = None
    border: Color | None = None
    accent: Color | None = None
    frame: str | None = None
    portrait: str | None = None
    name_plate: Color | None = None
    outline: OutlineWidth | None = None
    outline_color: Color | None = None
    speed: Annotated[float, Range(1, 10_000)] | None = None
    punctuation_pause: Annotated[float, Range(0, 10)] | None = None
    sound: str | None = None


@dataclass(frozen=True)
class Choices:
    """`[choices]`. Without `rect`, the options are placed beside the portraits."""

    rect: Rect | None = None


@dataclass(frozen=True)
class TitleRow:
    """`[[title_screen.rows]]`. It plays `node`, and is shown while the variable `when` is true."""

    label: str
    node: str
    when: str | None = None


@dataclass(frozen=True)
class TitleScreen:
    """`[title_screen]`."""

    picture: str | None = None
    logo: str | None = None
    music: str | None = None
    rows: list[TitleRow] = field(default_factory=list)


@dataclass(frozen=True)
class Character:
    """`[characters.NAME]`. `names` lists the character's other speaker names."""

    color: Color | None = None
    sound: str | None = None
    portrait: str | None = None
    name_plate: Color | None = None
    outline: OutlineWidth | None = None
    names: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Config:
    """The whole file."""

    title: str | None = None
    id: str | None = None
    old_ids: list[str] = field(default_factory=list)
    size: tuple[ScreenLength, ScreenLength] = (960, 540)
    language: str | None = None
    font: str | None = None
    icon: str | None = None
    credits: str | None = None
    commands: str | None = None
    persistent: list[str] = field(default_factory=list)
    unavailable_options: Literal["dim", "hide"] = "dim"
    portrait_scale: Annotated[float, Range(0.01, 16)] | None = None
    highlight_speaker: bool = False
    fonts: dict[str, list[str]] = field(default_factory=dict)
    text_box: TextBox = TextBox()
    choices: Choices = Choices()
    title_screen: TitleScreen = field(default_factory=TitleScreen)
    characters: dict[str, Character] = field(default_factory=dict)
    translations: dict[str, dict[str, str]] = field(default_factory=dict)

    @cached_property
    def character_keys(self) -> dict[str, str]:
        """The key in `characters` for each declared speaker name."""
        return {
            name: key
            for key, character in self.characters.items()
            for name in (key, *character.names)
        }


def normalize_variable(name: str) -> str:
    """Return the name of a Yarn variable with its `$`, which `novel.toml` may omit."""
    return f"${name.removeprefix('$')}"
