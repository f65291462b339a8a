"""Language tags, and the translations of the library's menus. Importing this loads no pygame."""

from t2sfsm.languages.tags import match_language, normalize_tag
from t2sfsm.languages.ui_strings import WORDS, read_ui_strings, word

__all__ = ["WORDS", "match_language", "normalize_tag", "read_ui_strings", "word"]
