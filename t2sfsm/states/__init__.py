"""Stock states. One instance may be pushed any number of times: each run has its own progress.

`__all__` lists the names for games. The names imported as `x as x` are for the other packages.
"""

from t2sfsm.machine import DroppedOnError, Sleeping, Yieldable
from t2sfsm.states.background import Background, BackgroundHandle
from t2sfsm.states.branching import Branching, Parallel, Race
from t2sfsm.states.branching import ScheduledBranching as ScheduledBranching
from t2sfsm.states.direct import Direct
from t2sfsm.states.direct import find_held_actors as find_held_actors
from t2sfsm.states.direct import stop_actor as stop_actor
from t2sfsm.states.exclusive import Exclusive
from t2sfsm.states.flow import Call, Repeat, Sequence
from t2sfsm.states.runs import Reusable
from t2sfsm.states.runs import copy_state as copy_state
from t2sfsm.states.runs import format_call as format_call
from t2sfsm.states.scripts.decorator import Steps, script
from t2sfsm.states.scripts.helper_frames import insert_extracted_helpers as insert_extracted_helpers
from t2sfsm.states.scripts.loops import VIEWS as VIEWS
from t2sfsm.states.scripts.loops import LoopIterator as LoopIterator
from t2sfsm.states.scripts.loops import get_view_mapping as get_view_mapping
from t2sfsm.states.scripts.runtime import UnsaveableScriptWarning
from t2sfsm.states.scripts.script import Script
from t2sfsm.states.scripts.script import ScriptFunction as ScriptFunction
from t2sfsm.states.timed import TOLERANCE as TOLERANCE
from t2sfsm.states.timed import Wait
from t2sfsm.states.timed import get_delta_time as get_delta_time
from t2sfsm.states.tweens.easing import Ease
from t2sfsm.states.tweens.targets import tweenable as tweenable
from t2sfsm.states.tweens.tween import Tween
from t2sfsm.states.waiting import Signal, WaitFor, WaitPress, WaitUntil
from t2sfsm.states.waiting import create_missing_input_error as create_missing_input_error

__all__ = [
    "Background",
    "BackgroundHandle",
    "Branching",
    "Call",
    "Direct",
    "DroppedOnError",
    "Ease",
    "Exclusive",
    "Parallel",
    "Race",
    "Repeat",
    "Reusable",
    "Script",
    "Sequence",
    "Signal",
    "Sleeping",
    "Steps",
    "Tween",
    "UnsaveableScriptWarning",
    "Wait",
    "WaitFor",
    "WaitPress",
    "WaitUntil",
    "Yieldable",
    "script",
]
