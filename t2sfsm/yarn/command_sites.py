"""The commands of a story as they appear in its scripts, for tools that check them statically."""

from collections.abc import Iterator
from dataclasses import dataclass

from t2sfsm.yarn.compiler.tree import Expression, HostCommand, Program, get_constant
from t2sfsm.yarn.compiler.values import format_value
from t2sfsm.yarn.errors import Diagnostic
from t2sfsm.yarn.runtime.bindings import split_command

_COMPUTED_MARKER = "\0"  # No script contains this character, because `read_text` rejects it.


@dataclass(frozen=True, slots=True)
class CommandSite:
    """One `<<name arguments>>` in a script.

    Attributes:
        name: Its first word. A word is None if it has a `{value}` that is computed at runtime.
        arguments: Its other words.
        node: The title of its node.
    """

    name: str | None
    arguments: tuple[str | None, ...]
    node: str
    _statement: HostCommand

    def diagnostic(self, message: str, severity: str = "error") -> Diagnostic:
        """Return `message` with the file, line and column of this command."""
        statement = self._statement
        return statement.source_line.make_diagnostic(statement.offset, message, severity)


def find_command_sites(program: Program) -> Iterator[CommandSite]:
    for node in program.nodes:
        for statement in node.statements:
            if isinstance(statement, HostCommand):
                words = split_command(map(_format_part, statement.parts))
                name, *arguments = (None if _COMPUTED_MARKER in word else word for word in words)
                yield CommandSite(name, tuple(arguments), node.title, statement)


def _format_part(part: str | Expression) -> tuple[str, bool]:
    if isinstance(part, str):
        return part, False
    value = get_constant(part)
    if value is None:
        return _COMPUTED_MARKER, True
    return format_value(value), True
