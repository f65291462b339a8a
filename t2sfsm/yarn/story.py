"""`Story`: loading scripts, registering Python with them, and saving their state."""

from collections.abc import Callable, Container, Mapping
from os import PathLike
from os.path import abspath, basename, relpath
from pathlib import Path
from typing import Any, Self, overload

from t2sfsm import registry
from t2sfsm.registry import Adaptable, Document, ResumePointLost, SaveError, stored
from t2sfsm.states import Wait
from t2sfsm.yarn.command_sites import CommandSite, find_command_sites
from t2sfsm.yarn.compiler.functions import SIGNATURES
from t2sfsm.yarn.compiler.parser.statements import KEYWORDS
from t2sfsm.yarn.compiler.program import compile_program
from t2sfsm.yarn.errors import Diagnostic, Report, YarnError
from t2sfsm.yarn.files.sources import find_sources
from t2sfsm.yarn.runtime.bindings import Binding, BindingError
from t2sfsm.yarn.runtime.cursor import Play
from t2sfsm.yarn.runtime.edits.outline import Outlines
from t2sfsm.yarn.runtime.memory import Memory
from t2sfsm.yarn.runtime.presenter import Presenter
from t2sfsm.yarn.runtime.story_base import StoryBase
from t2sfsm.yarn.runtime.variables import Variables
from t2sfsm.yarn.translation.translations import Translations
from t2sfsm.yarn.translation.unread_tables import find_unread_tables

type StrPath = str | PathLike[str]

_SAVED_NAME_PREFIX = "story "


def _make_wait(seconds: float) -> Wait:
    return Wait(max(0, seconds))


@stored("variables cases visits views outlines? declared?")
class Story(StoryBase, Adaptable, Document):
    """A compiled Yarn Spinner program, with its variables, visit counts and `once` marks.

    Create one with `Story.load`, register Python with `command` and `function`, and push
    `story.play()` on an actor's machine.
    """

    warnings: tuple[Diagnostic, ...]
    """What is valid but probably wrong, in source order."""

    def __init__(self, paths: list[Path], name: str | None, base_language: str | None) -> None:
        super().__init__()
        default_name = ", ".join(sorted(basename(abspath(path)) for path in paths))
        self.saved_name = _SAVED_NAME_PREFIX + (name or default_name)
        self.commands["wait"] = Binding("wait", _make_wait)
        self._has_explicit_name = bool(name)
        self._load_paths = [path.absolute() for path in paths]  # the working directory may change
        self._base_language = base_language
        self._added_tables: list[tuple[str, Path]] = []

    @classmethod
    def load(
        cls,
        *paths: StrPath,
        presenter: Presenter | None = None,
        functions: Mapping[str, Callable[..., object]] | None = None,
        base_language: str | None = None,
        name: str | None = None,
    ) -> Self:
        """Compile scripts as one program.

        Args:
            paths: `.yarn` files, directories of them, or a `.yarnproject`.
            presenter: What shows lines and options. The default uses a `TextWindow`.
            functions: Functions to register by name, whose annotations the compiler checks.
                If any are given, they must include every variadic function.
            base_language: The language of the scripts. The default is the project's, or "en".
            name: The story's name in saves. The default is the last component of each path.

        Raises:
            YarnError: A script has an error.
            FileNotFoundError: A path does not exist, or has no script.
        """
        if not paths:
            raise TypeError('Story.load requires at least one path, as in Story.load("a.yarn").')
        load_paths = list(map(Path, paths))
        story = cls(load_paths, name, base_language)
        story.presenter = presenter or story.presenter
        for function_name, function in (functions or {}).items():
            story.function(function, name=function_name)
        story._compile_sources(load_paths)
        if functions:
            story._require_consistent_calls()
        registry.register_document(story)
        return story

    def reload(self) -> None:
        """Read the files again. A running story resumes at the corresponding statement.

        Raises:
            YarnError: A script has an error. The story is unchanged.
        """
        fields = self.__getstate__()
        self._compile_sources(self._load_paths)
        self.__setstate__(fields)
        self.restart_after_update()

    def reset(self) -> None:
        """Clear every variable, visit count and `once` mark, for a new game."""
        self.memory = Memory()

    def _compile_sources(self, paths: list[Path]) -> None:
        sources, report = find_sources(paths), Report()
        try:
            signatures = {name: binding.get_signature() for name, binding in self.functions.items()}
        except BindingError as error:
            raise TypeError(error.format_message("a function of the story")) from None
        program = compile_program(sources.scripts, signatures, report)
        tables = sources.translations + self._added_tables
        translations = Translations(program, self._base_language or sources.base_language or "en")
        for language, path in tables:
            translations.add_table_or_warn(language, path, report)
        report.diagnostics += sources.warnings
        report.diagnostics += find_unread_tables(paths, program, tables)
        self.warnings = report.get_warnings_or_raise()
        self.program, self.outlines, self.translations = program, Outlines(program), translations
        self.paths = (*sources.scripts, *sources.projects, *(path for _, path in tables))
        self._checked_function_names = list(signatures)
        translations.publish_menu_strings()

    def play(self, node: str = "Start") -> Play:
        """Return a reusable state that plays the story, and replies with its last node's title.

        Args:
            node: The title to start at, or `Group.Subtitle` for one member of a node group.

        Raises:
            YarnError: There is no such node, or the calls of an unregistered function disagree.
        """
        self.require_node(node)
        self._require_consistent_calls()
        return Play(self, node)

    def find_arity_errors(self) -> list[Diagnostic]:
        """Return an error for each unregistered function's call with an inconsistent arity.

        The compiler cannot report these, because a variadic function may be registered later.
        """
        errors = []
        for call, first_call in self.program.arity_conflicts:
            if call.name not in self.functions:
                message = (
                    f"The number of arguments to {call.name} is {len(call.operands)} here, but "
                    f"{len(first_call.operands)} at {first_call.source_line}. "
                    "Make them equal, or register a function that accepts both."
                )
                errors.append(call.source_line.make_diagnostic(call.offset, message))
        return errors

    def _require_consistent_calls(self) -> None:
        errors = self.find_arity_errors()
        if errors:
            raise YarnError(errors)

    @overload
    def command[F: Callable[..., object]](
        self, function: F, /, *, name: str | None = None
    ) -> F: ...
    @overload
    def command[F: Callable[..., object]](
        self, function: str = "", /, *, name: str | None = None
    ) -> Callable[[F], F]: ...
    def command(self, function: Any = "", /, *, name: str | None = None) -> Any:
        """Register a function that scripts can run as `<<name arguments>>`. Use it as a decorator.

        Args:
            function: The function, or its name in scripts. Arguments are converted to the types of
                its annotations. If it returns a state, the story waits for that state to end.
            name: Its name in scripts. The default is the function's name.

        Raises:
            ValueError: The name is one of Yarn's keywords.
        """
        return _register_binding(self.commands, KEYWORDS, function, name)

    @overload
    def function[F: Callable[..., object]](
        self, function: F, /, *, name: str | None = None
    ) -> F: ...
    @overload
    def function[F: Callable[..., object]](
        self, function: str = "", /, *, name: str | None = None
    ) -> Callable[[F], F]: ...
    def function(self, function: Any = "", /, *, name: str | None = None) -> Any:
        """Register a function that expressions can call. Use it as a decorator.

        Args:
            function: The function, or its name in scripts. Arguments are converted to the types of
                its annotations.
            name: Its name in scripts. The default is the function's name.

        Raises:
            ValueError: The name is that of a built-in function.
        """
        return _register_binding(self.functions, SIGNATURES, function, name)

    @property
    def variables(self) -> Variables:
        """The story's variables, as a mapping that supports assignment."""
        return Variables(self)

    @property
    def stored_variables(self) -> dict[str, Any]:
        """A copy of the variables except smart variables, so reading it calls no function."""
        variables = self.variables
        return {name: variables[name] for name in self.program.initial_values}

    @property
    def written_commands(self) -> tuple[CommandSite, ...]:
        """Every command of every branch in source order, except Yarn's own such as `set`."""
        return tuple(find_command_sites(self.program))

    def add_translation(self, language: str, path: StrPath) -> None:
        """Read a table that is not found automatically.

        Args:
            language: Its language, such as `pt-BR`. This also selects the column of a table that
                has one for each language.
            path: A CSV file.

        Raises:
            YarnError: The file is not a table. The story is unchanged.
            OSError: The file cannot be read.
        """
        table_path, report = Path(path), Report()
        self.translations.add_table(language, table_path, report)
        self.translations.publish_menu_strings()
        # An earlier warning about this file said that it was not read.
        other_warnings = (
            old for old in self.warnings if old.path.resolve() != table_path.resolve()
        )
        self.warnings = (*other_warnings, *report.get_warnings_or_raise())
        self._added_tables.append((language, table_path.absolute()))
        self.paths += (table_path,)

    # Saving

    def get_source_paths(self) -> list[Path]:
        return [Path(abspath(path)) for path in self._load_paths]

    def get_load_arguments(self) -> dict[str, Any]:
        first_path = self.get_source_paths()[0]
        return {
            "is_named": self._has_explicit_name,
            "base_language": self._base_language,
            "tables": [
                (language, Path(relpath(path, first_path)).as_posix())
                for language, path in self._added_tables
            ],
            "language": self.language,
            "saliency": self.saliency,
            "presenter": self.presenter,
            "commands": {
                name: binding.function
                for name, binding in self.commands.items()
                if binding.function is not _make_wait
            },
            "functions": {name: binding.function for name, binding in self.functions.items()},
            "checked_functions": list(self._checked_function_names),
        }

    def reopen_from_save(
        self,
        saved_name: str,
        source_paths: list[Path],
        arguments: dict[str, Any],
        allowed_directories: list[Path],
    ) -> None:
        Story.__init__(self, source_paths, None, arguments["base_language"])
        self.saved_name, self._has_explicit_name = saved_name, arguments["is_named"]
        self.language, self.saliency = arguments["language"], arguments["saliency"]
        self.presenter = arguments["presenter"]
        for language, relative_path in arguments["tables"]:
            path = Path(abspath(source_paths[0] / relative_path))
            if not any(path.is_relative_to(abspath(root)) for root in allowed_directories):
                raise SaveError(f"The save is damaged: {relative_path} is outside the game.")
            self._added_tables.append((language, path))
        # The compiler gets the same functions as before, so that it infers the same types.
        for name in arguments["checked_functions"]:
            self.function(arguments["functions"][name], name=name)
        self._compile_sources(source_paths)
        for name, function in arguments["functions"].items():
            self.function(function, name=name)
        for name, function in arguments["commands"].items():
            self.command(function, name=name)

    def has_initial_state(self) -> bool:
        return not (self.memory.values or self.memory.visits or self.memory.views)

    def has_former_name(self, saved_name: str) -> bool:
        if self._has_explicit_name or not saved_name.startswith(_SAVED_NAME_PREFIX):
            return False
        old_components = saved_name.removeprefix(_SAVED_NAME_PREFIX).split(", ")
        new_components = self.saved_name.removeprefix(_SAVED_NAME_PREFIX).split(", ")
        return not set(old_components).isdisjoint(new_components)

    def adapt_to_update(self) -> list[str]:
        if self.memory.conflicts:
            raise ResumePointLost(" ".join(self.memory.conflicts))
        return list(self.memory.adaptations)

    def restart_after_update(self) -> None:
        """Accept that the conflicting variables have their initial values again."""
        self.memory.conflicts = ()

    def __getstate__(self) -> dict[str, Any]:
        return self.memory.export_fields(self.outlines)

    def __setstate__(self, fields: dict[str, Any]) -> None:
        if not hasattr(self, "program"):
            raise SaveError("Two stories in the save have one name. Use Story.load(..., name=...).")
        self.memory = Memory.import_fields(fields, self.outlines)

    def __repr__(self) -> str:
        return f"<{self.saved_name}>"


def _register_binding(
    bindings: dict[str, Binding], reserved_names: Container[str], function: Any, name: str | None
) -> Any:
    if isinstance(function, str):
        return lambda target: _register_binding(bindings, reserved_names, target, name or function)
    name = name or getattr(function, "__name__", "<lambda>")
    if name in reserved_names or name == "<lambda>":
        raise ValueError(f"A script cannot call {name!r}. Give it another name with name=….")
    bindings[name] = Binding(name, function)
    return function
