import pytest

from t2sfsm import Scene, TextWindow
from t2sfsm.testing import Harness


@pytest.fixture
def create_dialogue():
    """Return a factory of (harness, window) for a window that runs `states`."""

    def create(*states, rect=(20, 320, 600, 140), other_actors=(), **window_options):
        window = TextWindow(rect, **window_options)
        window.machine.push_all(states)
        return Harness(Scene(window, *other_actors)), window

    return create
