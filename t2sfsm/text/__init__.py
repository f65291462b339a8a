"""Rich text, its markup, and its layout into pages. This package does not import pygame.

`__all__` lists the public API. Names imported as `x as x` are for other t2sfsm packages.
"""

from t2sfsm.text.markup_parser import MarkupError, check_markup, line_markup, markup, split_speaker
from t2sfsm.text.markup_parser import find_markup_warnings as find_markup_warnings
from t2sfsm.text.markup_parser import parse_markup as parse_markup
from t2sfsm.text.rich import Span, Text, as_text
from t2sfsm.text.rich import join_texts as join_texts
from t2sfsm.text.styled import BUILT_IN_TAGS as BUILT_IN_TAGS
from t2sfsm.text.styled import MAX_SIZE as MAX_SIZE
from t2sfsm.text.styled import Look, Styled

# Layout's Unicode tables would nearly double the import time of the Yarn compiler.
lazy from t2sfsm.text.layout import ASCENT as ASCENT
lazy from t2sfsm.text.layout import LINE_HEIGHT as LINE_HEIGHT
lazy from t2sfsm.text.layout import RUBY_SIZE as RUBY_SIZE
lazy from t2sfsm.text.layout import Line, Page, Piece
lazy from t2sfsm.text.punctuation import find_punctuation_pauses as find_punctuation_pauses

__all__ = [
    "Line",
    "Look",
    "MarkupError",
    "Page",
    "Piece",
    "Span",
    "Styled",
    "Text",
    "as_text",
    "check_markup",
    "line_markup",
    "markup",
    "split_speaker",
]
