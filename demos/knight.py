"""The knight of Tsukasa Tsuchiya's first article: states are plain values on a stack."""

from enum import Enum, auto

from t2sfsm import PushDownStateMachine


class Tactic(Enum):
    ATTACK = auto()
    GUARD = auto()
    WAIT = auto()
    DOUBLE_ATTACK_AND_GUARD = auto()


class Knight(PushDownStateMachine[Tactic]):
    def dispatch_state(self, state: Tactic) -> bool:
        match state:
            case Tactic.ATTACK:
                print("Attack!")
            case Tactic.GUARD:
                print("Guard!")
            case Tactic.WAIT:
                print("Wait(Halt)")
                return True  # ends the frame; the rest of the stack runs in the next
            case Tactic.DOUBLE_ATTACK_AND_GUARD:
                self.push_state_list([Tactic.ATTACK, Tactic.ATTACK, Tactic.GUARD])
        return False


def main() -> None:
    knight = Knight()
    knight.push_state_list(
        [Tactic.ATTACK, Tactic.GUARD, Tactic.WAIT, Tactic.DOUBLE_ATTACK_AND_GUARD]
    )
    knight.eval_state()
    print("====")
    knight.eval_state()
    print("end")


if __name__ == "__main__":
    main()
