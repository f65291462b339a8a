"""Python functions that scripts call, with arguments converted by their annotations."""

import inspect
import re
from annotationlib import Format
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum
from inspect import Parameter
from math import isfinite, nan
from types import NoneType
from typing import Any, Literal, TypeAliasType, Union, get_args, get_origin, get_type_hints

from t2sfsm.stage import Actor, Context
from t2sfsm.states import ScriptFunction
from t2sfsm.yarn.compiler.functions import Signature
from t2sfsm.yarn.compiler.parser.expressions import unescape_string
from t2sfsm.yarn.compiler.values import TYPE_NAMES, Value, convert_to_python, format_value
from t2sfsm.yarn.errors import suggest_name

_COMMAND_SEPARATOR = re.compile(r'(\s+|"|\\["\\])')


class BindingError(Exception):
    """The arguments in a script do not match the function's parameters."""

    def format_message(self, subject: str) -> str:
        message = f"In {subject}, {self}"
        if message.endswith((".", "?")):
            return message
        return f"{message}."


def split_command(parts: Iterable[tuple[str, bool]]) -> list[str]:
    """Split a command into words. Spaces inside quotes or a substituted value do not split.

    Args:
        parts: Each piece of the command's text, with whether it is a substituted value.
    """
    words: list[str] = []
    is_quoted = is_in_word = False
    for text, is_value in parts:
        pieces = [text] if is_value else filter(None, _COMMAND_SEPARATOR.split(text))
        for piece in pieces:
            if not is_value and not is_quoted and piece.isspace():
                is_in_word = False
                continue
            if not is_in_word:
                words.append("")
                is_in_word = True
            if is_value:
                words[-1] += piece
            elif piece == '"':
                is_quoted = not is_quoted
            elif is_quoted:
                words[-1] += unescape_string(piece)
            else:
                words[-1] += piece
    return words


class Binding:
    """A registered command or function."""

    def __init__(self, name: str, function: Callable[..., object]) -> None:
        self.name = name
        self.function = function
        if inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function):
            problem = f"{name} is a generator or coroutine function, so its body would never run."
            raise TypeError(f"{problem} Make it a generator and decorate it with @script.")
        self._parameters = list(_inspect_signature(function).parameters.values())
        if isinstance(getattr(function, "__func__", function), ScriptFunction):
            del self._parameters[:2]  # `context` and `machine`
        self._annotations: dict[str, Any] = {}

    def get_signature(self) -> Signature:
        """Return the Yarn types of the function. Raises `BindingError`."""
        parameters = self._get_script_parameters()
        annotations = (self._get_annotation(parameter.name) for parameter in parameters)
        parameter_types = tuple(map(TYPE_NAMES.get, annotations))
        return_type = TYPE_NAMES.get(self._get_annotation("return"))
        is_variadic = any(parameter.kind is Parameter.VAR_POSITIONAL for parameter in parameters)
        default_count = sum(parameter.default is not Parameter.empty for parameter in parameters)
        return Signature(parameter_types, return_type, default_count + is_variadic, is_variadic)

    def bind_arguments(
        self, values: Sequence[Value], context: Any
    ) -> tuple[list[Any], dict[str, Any]]:
        """Return the positional and keyword arguments for a call. Raises `BindingError`."""
        arguments: list[Any] = []
        keywords: dict[str, Any] = {}
        remaining = list(reversed(values))
        for parameter in self._parameters:
            name, is_positional = parameter.name, parameter.kind < Parameter.VAR_POSITIONAL
            annotation = self._get_annotation(name)
            if annotation is Context and not is_positional:
                keywords[name] = context
            elif annotation is Context:
                arguments.append(context)
            elif parameter.kind is Parameter.VAR_POSITIONAL:
                while remaining:
                    arguments.append(_convert_argument(remaining.pop(), annotation, name, context))
            elif is_positional and remaining:
                arguments.append(_convert_argument(remaining.pop(), annotation, name, context))
            elif is_positional and parameter.default is not Parameter.empty:
                arguments.append(parameter.default)
            elif is_positional:
                raise BindingError(f"{name} is missing. {self.format_usage()}")
        if remaining:
            extra_text = format_value(remaining[-1])
            raise BindingError(f"{extra_text!r} is one argument too many. {self.format_usage()}")
        return arguments, keywords

    def format_usage(self) -> str:
        """Return text such as `It takes who [times]`."""
        names = []
        for parameter in self._get_script_parameters():
            if parameter.default is Parameter.empty:
                names.append(parameter.name)
            else:
                names.append(f"[{parameter.name}]")
        return f"It takes {' '.join(names) or 'no arguments'}"

    def _get_script_parameters(self) -> list[Parameter]:
        """Return the parameters whose arguments the script provides."""
        return [
            parameter
            for parameter in self._parameters
            if parameter.kind <= Parameter.VAR_POSITIONAL
            and self._get_annotation(parameter.name) is not Context
        ]

    def _get_annotation(self, name: str) -> Any:
        """Resolve an annotation on first use, since it may name a class that is defined later."""
        if name not in self._annotations:
            self._annotations[name] = _resolve_annotation(self.function, name)
        return self._annotations[name]


def _inspect_signature(function: Callable[..., object]) -> inspect.Signature:
    return inspect.signature(function, annotation_format=Format.FORWARDREF)


def _resolve_annotation(function: Callable[..., object], name: str) -> Any:
    """Evaluate the annotation of one parameter, or of "return", and no other."""
    signature = _inspect_signature(function)
    annotation = signature.return_annotation
    if name in signature.parameters:
        annotation = signature.parameters[name].annotation
    if annotation is Parameter.empty:
        return Any
    function_globals = getattr(inspect.unwrap(function), "__globals__", {})
    namespace = {"Context": Context, "Actor": Actor} | function_globals
    annotated_class = type("Annotated", (), {"__annotations__": {name: annotation}})
    try:
        return get_type_hints(annotated_class, namespace)[name]
    except NameError as error:
        raise BindingError(f"the annotation of {name} cannot be evaluated: {error}") from None


def _convert_argument(value: Value, annotation: Any, name: str, context: Any) -> Any:
    if annotation in (Any, object):
        return convert_to_python(value)
    if isinstance(annotation, TypeAliasType):
        return _convert_argument(value, annotation.__value__, name, context)
    origin = get_origin(annotation)
    if origin is Union:
        return _convert_to_union(value, annotation, name, context)
    text = format_value(value)
    if origin is Literal:
        choices = {format_value(choice): choice for choice in get_args(annotation)}
        return _select_choice(text, choices, name)
    if annotation is bool:
        return _select_choice(text, {"true": True, "false": False}, name)
    if annotation in (int, float):
        return _parse_number(text, annotation, name)
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        for member in annotation:
            if format_value(member.value) == text:
                return member
        return _select_choice(text, annotation.__members__, name)
    if isinstance(annotation, type) and issubclass(annotation, Actor):
        return _find_actor(text, annotation, context)
    if (origin or annotation) in (list, tuple, set, dict):
        raise BindingError(f"{name} cannot be a collection. To take several words, write *{name}")
    try:
        return annotation(text)
    except (TypeError, ValueError) as error:
        raise BindingError(f"{name} cannot be {text!r}: {error}") from None


def _convert_to_union(value: Value, union: Any, name: str, context: Any) -> Any:
    messages = []
    for member in get_args(union):
        if member is NoneType:
            continue
        try:
            return _convert_argument(value, member, name, context)
        except BindingError as error:
            messages.append(str(error))
    raise BindingError("; or ".join(messages))


def _select_choice(text: str, choices: Mapping[str, Any], name: str) -> Any:
    """Return the choice spelled `text`, or else the first that differs from it only in case."""
    if text in choices:
        return choices[text]
    for spelling, choice in choices.items():
        if spelling.lower() == text.lower():
            return choice
    raise BindingError(f"{name} must be {' or '.join(choices)}, not {text!r}")


def _parse_number(text: str, number_type: type, name: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = nan
    if number_type is float:
        if not isfinite(number):
            raise BindingError(f"{name} must be a number, not {text!r}")
        return number
    if not number.is_integer():
        raise BindingError(f"{name} must be an integer, not {text!r}")
    if text.isdecimal():
        return int(text)  # exact beyond 2**53
    return int(number)


def _find_actor(name: str, actor_class: type[Actor], context: Any) -> Actor:
    scene = getattr(context, "scene", None)
    actor = None
    if scene is not None:
        actor = scene.find(name)
    if actor is None:
        names = [other.name for other in getattr(scene, "actors", ()) if other.name]
        raise BindingError(f"the scene has no actor named {name!r}.{suggest_name(name, names)}")
    if not isinstance(actor, actor_class):
        raise BindingError(f"{name} is a {type(actor).__name__}, not a {actor_class.__name__}")
    return actor
