"""Tools for testing a game without a display.

The imports are lazy, because pytest imports this package in every project that has it installed.
"""

lazy from t2sfsm.testing.exploration.explorer import explore
lazy from t2sfsm.testing.exploration.report import Exploration
lazy from t2sfsm.testing.harness import Harness
lazy from t2sfsm.testing.old_saves import check_old_saves
lazy from t2sfsm.testing.saves import check_saves
lazy from t2sfsm.testing.screenshots import assert_screenshot
lazy from t2sfsm.testing.trace import Trace

__all__ = [
    "Exploration",
    "Harness",
    "Trace",
    "assert_screenshot",
    "check_old_saves",
    "check_saves",
    "explore",
]
