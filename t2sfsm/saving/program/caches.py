"""Reads and writes the entries of a `functools` cache, which has no API for either."""

import gc
from functools import lru_cache, partial
from threading import get_ident
from types import FunctionType, MethodType
from typing import Any, NamedTuple

CACHE_WRAPPER_TYPE = type(lru_cache(len))


class CacheEntry(NamedTuple):
    """One call and its result."""

    arguments: tuple[Any, ...]
    keywords: tuple[tuple[str, Any], ...]
    result: Any


def read_entries(wrapper: Any) -> list[CacheEntry]:
    """Return the entries of a cache, least recently used first."""
    # The referents are the wrapper's type, the key, result and type of each link of a bounded
    # cache, the dict of keys, the function, and the marker that precedes keywords in a key.
    _, *links, results, _, marker, _, _, _ = gc.get_referents(wrapper)
    if links:
        results = dict(zip(links[::3], links[1::3], strict=True))
    is_typed = wrapper.cache_parameters()["typed"]
    return [CacheEntry(*_parse_key(key, marker, is_typed), value) for key, value in results.items()]


def _parse_key(key: Any, marker: object, is_typed: bool) -> tuple[Any, Any]:
    """Return the arguments and keywords in `key`. With `is_typed`, their types follow them."""
    if type(key) is not tuple:
        return (key,), ()
    marker_indices = (index for index, item in enumerate(key) if item is marker)
    argument_count = next(marker_indices, len(key) // (1 + is_typed))
    keyword_count = (len(key) - argument_count * (1 + is_typed)) // (2 + is_typed)
    items = key[argument_count + 1 :][: 2 * keyword_count]
    return key[:argument_count], tuple(zip(items[::2], items[1::2], strict=True))


def get_target(wrapper: Any) -> Any:
    """Return the function or class that a cache calls, perhaps through a partial or a method."""
    target = wrapper.__wrapped__
    while isinstance(target, partial | MethodType):
        target = target.func if isinstance(target, partial) else target.__func__
    return target


def can_write_entries(wrapper: Any) -> bool:
    """Return False for a bounded cache of a class, in which only a call can create an entry."""
    return wrapper.cache_info().maxsize is None or not isinstance(get_target(wrapper), type)


def write_entries(wrapper: Any, entries: list[CacheEntry]) -> None:
    """Replace the entries of a cache."""
    wrapper.cache_clear()
    if wrapper.cache_info().maxsize is not None:
        _write_by_calling(wrapper, entries)
        return
    _, results, _, marker, *_ = gc.get_referents(wrapper)
    is_typed = wrapper.cache_parameters()["typed"]
    for arguments, keywords, result in entries:
        key = arguments + (marker,) * bool(keywords) + sum(keywords, ())
        if is_typed:
            key += tuple(map(type, [*arguments, *dict(keywords).values()]))
        if len(key) == 1 and type(key[0]) in (int, str):
            key = key[0]
        results[key] = result


def _write_by_calling(wrapper: Any, entries: list[CacheEntry]) -> None:
    """Call a bounded cache with a stub in place of its function's code."""
    function, thread_id = get_target(wrapper), get_ident()
    code, defaults = function.__code__, function.__kwdefaults__
    original = FunctionType(
        code, function.__globals__, None, function.__defaults__, function.__closure__, defaults
    )

    def get_result(*arguments: Any, **keywords: Any) -> Any:
        if get_ident() == thread_id:
            return entry.result
        return original(*arguments, **keywords)

    function.__kwdefaults__ = (defaults or {}) | {"_stub_callback": get_result}
    function.__code__ = _call_back.__code__.replace(co_freevars=code.co_freevars)
    try:
        for entry in entries:
            wrapper(*entry.arguments, **dict(entry.keywords))
    finally:
        function.__code__, function.__kwdefaults__ = code, defaults


def _call_back(*arguments: object, _stub_callback: Any, **keywords: object) -> object:
    return _stub_callback(*arguments, **keywords)
