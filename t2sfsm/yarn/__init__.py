"""Yarn Spinner 3: its compiler, and the states that play a story. Importing it loads no pygame."""

from t2sfsm.yarn.diagnosis import diagnose, story_paths
from t2sfsm.yarn.diagnosis import is_novel as is_novel
from t2sfsm.yarn.errors import Diagnostic, YarnError
from t2sfsm.yarn.files.sources import find_sources
from t2sfsm.yarn.runtime.cursor import Cursor, Ending, Play
from t2sfsm.yarn.runtime.edits.format_1 import add_format_1_script
from t2sfsm.yarn.runtime.presenter import Command, Line, Presenter
from t2sfsm.yarn.story import Story
from t2sfsm.yarn.transcripts import transcript
from t2sfsm.yarn.translation.strings import Strings
from t2sfsm.yarn.translation.tagging import add_tags
from t2sfsm.yarn.translation.translations import load_menu_table

__all__ = [
    "Command",
    "Cursor",
    "Diagnostic",
    "Ending",
    "Line",
    "Play",
    "Presenter",
    "Story",
    "Strings",
    "YarnError",
    "add_format_1_script",
    "add_tags",
    "diagnose",
    "find_sources",
    "load_menu_table",
    "story_paths",
    "transcript",
]
