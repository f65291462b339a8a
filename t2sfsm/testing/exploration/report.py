"""The result of `explore`."""

from dataclasses import dataclass, field
from typing import NamedTuple

type ChoicePath = tuple[str, ...]


class Failure(NamedTuple):
    error: Exception
    choices: ChoicePath


@dataclass
class Exploration:
    """The result of `explore`. Print it for a report.

    A path is a tuple of choices. Each is the text of an option, as `Harness.choose` accepts it.

    Attributes:
        endings: A path to each node that a story ended in, or with no story to each last line.
        unreached: The text of each Yarn line never displayed and option never enabled, by id.
        errors: Each distinct exception, with a path to it.
        stuck: A path to each point where the game waited, or displayed lines, indefinitely.
        choices: The number of choices tried.
        complete: False if the limit left some choices untried.
        seeds: The number of random seeds used. Others are tried only while lines are unreached.
    """

    endings: dict[str, ChoicePath] = field(default_factory=dict)
    unreached: dict[str, str] = field(default_factory=dict)
    errors: list[Failure] = field(default_factory=list)
    stuck: dict[str, ChoicePath] = field(default_factory=dict)
    choices: int = 0
    complete: bool = True
    seeds: int = 1

    def check(self) -> None:
        """Assert that there is an ending, and no error, stuck path or unreached line.

        Raises:
            AssertionError: With the report as its message.
        """
        __tracebackhide__ = True
        if self.errors:
            raise AssertionError(self) from self.errors[0].error
        if self.stuck or self.unreached or not self.endings:
            raise AssertionError(self)

    def __str__(self) -> str:
        summary = f"Tried {self.choices:,} choices"
        if self.seeds > 1:
            summary += f" with {self.seeds} seeds"
        if self.complete:
            summary += ": all there are."
        else:
            summary += ": the limit, with more left."
        errors = [(f"{type(error).__name__}: {error}", path) for error, path in self.errors]
        sections = {
            "Endings": [_format_entry(*ending) for ending in self.endings.items()] or ["none"],
            "Errors": [_format_entry(*error) for error in errors],
            "Stuck": [_format_entry(*location) for location in self.stuck.items()],
            "Never reached": [f"{line_id}: {text}" for line_id, text in self.unreached.items()],
        }
        lines = [summary]
        for title, entries in sections.items():
            if entries:
                lines.append(f"{title}:")
                lines += (f"  {entry}" for entry in entries)
        return "\n".join(lines)


def _format_entry(description: str, path: ChoicePath) -> str:
    return f"{description}\n    after {' > '.join(path) or 'no choice'}"
