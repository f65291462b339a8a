"""Parsing of user modules."""

import ast
from functools import lru_cache

CONSTRUCTORS = ("__init__", "__post_init__")


@lru_cache(maxsize=256)
def parse(source: str) -> ast.Module:
    """Return the syntax tree of `source`, or an empty one if the file was saved in mid-edit."""
    try:
        return ast.parse(source)
    except SyntaxError:
        return ast.Module([], [])
