"""The stack machine, the protocols of its states, and its errors. Start with `reference.py`.

`__all__` lists the names for games. The names imported as `x as x` are for the other packages.
"""

from t2sfsm.machine.cleanup import run_all as run_all
from t2sfsm.machine.core import ReplyingState as ReplyingState
from t2sfsm.machine.core import State, StateMachine
from t2sfsm.machine.entries import Deferred
from t2sfsm.machine.entries import unwrap_entry as unwrap_entry
from t2sfsm.machine.errors import RunawayError, describe, explain
from t2sfsm.machine.fast_path import COMPLETED as COMPLETED
from t2sfsm.machine.fast_path import OUTDATED as OUTDATED
from t2sfsm.machine.fast_path import RETURNED_NONE as RETURNED_NONE
from t2sfsm.machine.fast_path import HasIterator as HasIterator
from t2sfsm.machine.protocols import DroppedOnError as DroppedOnError
from t2sfsm.machine.protocols import HasBranches, Observer
from t2sfsm.machine.protocols import Sleeping as Sleeping
from t2sfsm.machine.protocols import Yieldable as Yieldable
from t2sfsm.machine.protocols import is_state as is_state
from t2sfsm.machine.protocols import validate_state as validate_state
from t2sfsm.machine.pushdown import PushDownStateMachine
from t2sfsm.machine.scheduler import Returned as Returned
from t2sfsm.machine.scheduler import Scheduler as Scheduler
from t2sfsm.machine.time_scale import SceneScheduler as SceneScheduler
from t2sfsm.machine.time_scale import call_with_time_scale as call_with_time_scale
from t2sfsm.machine.time_scale import iterate_with_dt as iterate_with_dt

__all__ = [
    "Deferred",
    "HasBranches",
    "Observer",
    "PushDownStateMachine",
    "RunawayError",
    "State",
    "StateMachine",
    "describe",
    "explain",
]
