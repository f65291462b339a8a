"""Views of the stacks: an overlay on a running game, and a tree as text."""

from t2sfsm.inspector.core import Inspector
from t2sfsm.inspector.tree_rows import running_states, state_name, tree

__all__ = ["Inspector", "running_states", "state_name", "tree"]
