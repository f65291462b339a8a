import itertools
import runpy
import sys
import textwrap

import pytest

IMPORTS = """\
import enum, itertools, random
from dataclasses import dataclass, field
from enum import Enum
import pygame
from t2sfsm import *
from t2sfsm.testing import Harness
"""
_program_numbers = itertools.count()


class Program:
    """One launch of one version of a game. Its globals are attributes."""

    def __init__(self, namespace):
        self.__dict__ = namespace

    def play(self, frames=1):
        for _ in range(frames):
            self.game.step()
        return self.game.snapshot()


@pytest.fixture
def launch(tmp_path, monkeypatch):
    """Return a function that runs a main file. Its keyword arguments are other modules."""
    module = f"program{next(_program_numbers)}"
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("T2SFSM_SAVE_FOLDER", str(tmp_path / "saves"))
    monkeypatch.chdir(tmp_path)
    module_names = set()

    def unload_modules():
        for name in module_names:
            sys.modules.pop(name, None)

    def run_program(source, **modules):
        module_names.update(modules)
        unload_modules()
        for name, text in modules.items():
            (tmp_path / f"{name}.py").write_text(IMPORTS + textwrap.dedent(text))
        sys.path_importer_cache.clear()
        text = (
            IMPORTS + textwrap.dedent(source).replace("MODULE", module) + "\ndef _globals(): pass"
        )
        (path := tmp_path / f"{module}.py").write_text(text)
        return Program(runpy.run_path(str(path), run_name=module)["_globals"].__globals__)

    yield run_program
    unload_modules()
