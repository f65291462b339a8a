"""LRU caches that belong to an object, so that they end with it. They are never saved."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from t2sfsm.game import Assets


class FunctionCaches:
    """One `lru_cache` for each function. Store it in a `cached_property`, which saves omit."""

    def __init__(self) -> None:
        self._get_wrapper = cache(_create_wrapper)

    def memoize[**P, T](self, function: Callable[P, T], maxsize: int = 1) -> Callable[P, T]:
        """Return the wrapper that caches the latest `maxsize` results of `function`."""
        return self._get_wrapper(function, maxsize)

    def clear(self) -> None:
        """Discard the cached results of every function."""
        self._get_wrapper.cache_clear()


def _create_wrapper(function: Callable[..., Any], maxsize: int) -> Callable[..., Any]:
    return lru_cache(maxsize)(function)


def get_shared_caches(assets: Assets) -> FunctionCaches:
    """Return the caches that outlive the scenes and windows that a load replaces."""
    return assets.get_or_create(("function caches",), FunctionCaches)
