"""The pytest plugin. Every project with t2sfsm installed loads it, so it must not import pygame.

Imports are inside functions because pytest reads every attribute of a plugin's module, which would
resolve a `lazy` import.
"""

from collections.abc import Callable, Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from t2sfsm.testing.update_option import UPDATE_FLAG, UPDATE_VARIABLE

if TYPE_CHECKING:
    from t2sfsm.testing.harness import Harness

_HARNESSES_KEY = pytest.StashKey[tuple[Path, list["Harness"]]]()
_MAX_REPORTED_HARNESSES = 3


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("t2sfsm").addoption(
        UPDATE_FLAG, action="store_true", help="store each screenshot instead of comparing it"
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption(UPDATE_FLAG):
        patch = pytest.MonkeyPatch()
        patch.setenv(UPDATE_VARIABLE, "1")
        config.add_cleanup(patch.undo)


@pytest.fixture
def harness(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> Generator[Callable[..., Harness]]:
    """Return a factory of t2sfsm `Harness` objects, which share one temporary save directory."""
    from t2sfsm.game import allow_convert
    from t2sfsm.testing.harness import Harness

    allow_convert()  # an earlier test may have quit pygame, and this one may load images first
    directory = tmp_path_factory.mktemp("t2sfsm")
    harnesses: list[Harness] = []

    def make_harness(subject: Any, **options: Any) -> Harness:
        options.setdefault("save_folder", directory / "saves")
        harnesses.append(Harness(subject, **options))
        del harnesses[:-_MAX_REPORTED_HARNESSES]
        return harnesses[-1]

    request.node.stash[_HARNESSES_KEY] = directory, harnesses
    yield make_harness
    harnesses.clear()  # pytest retains every test's node until the session ends


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any]:
    outcome = yield
    report = outcome.get_result()
    if report.failed and _HARNESSES_KEY in item.stash:
        directory, harnesses = item.stash[_HARNESSES_KEY]
        for number, failed_harness in enumerate(harnesses, 1):
            section = _format_failure(failed_harness, directory / f"failure-{number}.png")
            report.sections.append(("t2sfsm", section))


def _format_failure(harness: Harness, screenshot_path: Path) -> str:
    import pygame

    inputs = "".join(f"\n  frame {frame}: {call}" for frame, call in harness.inputs)
    try:
        pygame.image.save(harness.screenshot(), screenshot_path)
        screenshot_note = f"Screenshot: {screenshot_path}"
    except Exception as error:  # an exception in `draw` may be what failed the test
        screenshot_note = f"No screenshot: drawing raised {error!r}"
    return f"{harness.tree()}\nLast inputs:{inputs or ' none'}\n{screenshot_note}"
