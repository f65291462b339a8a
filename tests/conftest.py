import compileall
import gc
import os

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
os.environ.setdefault("SDL_AUDIODRIVER", "dummy")

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


def pytest_configure(config):
    """Compile the library once, as subprocesses cannot cache it under PYTHONDONTWRITEBYTECODE."""
    if not hasattr(config, "workerinput"):
        for directory in ("t2sfsm", "demos"):
            compileall.compile_dir(config.rootpath / directory, quiet=1)


@pytest.fixture(autouse=True, scope="module")
def freeze_earlier_objects():
    """Keep the collector from traversing, in every test, all that earlier modules have retained."""
    gc.collect()
    gc.freeze()
