"""`@script`, and the compiler that lets a saved script resume, even after it was edited."""

# These modules register the helpers that rewritten code calls.
from t2sfsm.states.scripts import context_managers as context_managers
from t2sfsm.states.scripts import loops as loops
