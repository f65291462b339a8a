import pytest

from demos import knight
from t2sfsm import PushDownStateMachine, RunawayError


class Collector(PushDownStateMachine):
    def __init__(self):
        self.dispatched = []

    def dispatch_state(self, state):
        self.dispatched.append(state)
        if state == "again":
            self.push_state(state)
        return state == "halt"


def test_knight_demo_prints_article_output(capsys):
    knight.main()
    expected = "Attack! Guard! Wait(Halt) ==== Attack! Attack! Guard! end"
    assert capsys.readouterr().out == expected.replace(" ", "\n") + "\n"


def test_any_value_can_be_a_state():
    machine = Collector()
    machine.push_state_list(iter([None, int, "halt", 0]))
    machine.push_state([])
    machine.eval_state()
    assert machine.dispatched == [[], None, int, "halt"]
    machine.eval_state()
    assert machine.dispatched[4:] == [0]


def test_runaway_error_names_the_value():
    machine = Collector()
    machine.push_state("again")
    with pytest.raises(RunawayError, match=r"Collector.*'again'"):
        machine.eval_state()
