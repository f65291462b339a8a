"""A turn-based fight. The knight's stack holds his drill, so nothing counts the turns."""

from pygame import Surface

from t2sfsm import (
    Background,
    Context,
    Direct,
    Parallel,
    Race,
    Repeat,
    Scene,
    Sequence,
    StateMachine,
    Steps,
    TextWindow,
    Tween,
    Wait,
    script,
)
from t2sfsm.game import Assets, Fade

from .figures import Figure
from .words import WINDOW, caption, choose, say

READY, ATTACK, GUARD, WAIT, HURT = range(5)  # the columns of a fighter's sheet
MOVES = {ATTACK: "Swing the loaf", GUARD: "Block", WAIT: "Nibble the crust"}
PROMPT = "What will Pip do?\nThe knight does just what the sign says."

# For the knight's move and Pip's: the hearts that each gains, a sound, and what happened.
OUTCOMES = {
    (ATTACK, ATTACK): (-1, -1, "hit", "Sir Oswin [b]attacks[/b]! So does Pip. Both regret it."),
    (ATTACK, GUARD): (0, 0, "guard", "Sir Oswin [b]attacks[/b]! The loaf does not shed a crumb."),
    (ATTACK, WAIT): (0, -1, "hit", "Sir Oswin [b]attacks[/b]! Pip is caught chewing."),
    (GUARD, ATTACK): (0, -1, "guard", "Sir Oswin [b]guards[/b]. The loaf bounces back at Pip."),
    (GUARD, GUARD): (0, 0, "blip", "Sir Oswin [b]guards[/b]. So does Pip. A duck goes by."),
    (GUARD, WAIT): (
        0,
        1,
        "blip",
        "Sir Oswin [b]guards[/b]. Pip gnaws the crust, and feels better.",
    ),
    (WAIT, ATTACK): (-2, 0, "hit", "Sir Oswin [b]waits[/b]. His helmet rings like a bell!"),
    (WAIT, GUARD): (0, 0, "blip", "Sir Oswin [b]waits[/b]. Pip blocks a light snore."),
    (WAIT, WAIT): (0, 1, "blip", "Sir Oswin [b]waits[/b]. It is almost a picnic."),
}


class Fighter(Figure):
    def __init__(self, assets: Assets, image_name: str, x: int, most_hearts: int) -> None:
        super().__init__(assets, image_name, (x, 378), columns=5)
        self.hearts = self.most_hearts = most_hearts
        self.icons = assets.image("pictures/hearts")
        self.home = x

    @script
    def act(self, context: Context, machine: StateMachine, move: int, gain: int) -> Steps:
        self.column = move
        lunge = (480 - self.home) * 0.35 if move == ATTACK else 0
        yield Tween("position.x", self.home + lunge, 0.15, ease="in_quad")
        self.hearts = max(0, min(self.most_hearts, self.hearts + gain))
        yield Wait(0.2)
        self.column = HURT if gain < 0 else move
        yield Tween("position.x", self.home, 0.3, ease="out_back")

    def draw(self, surface: Surface) -> None:
        super().draw(surface)
        for index in range(self.most_hearts):
            x = self.home + 30 * index - 15 * self.most_hearts
            is_lost = index >= self.hearts
            surface.blit(self.icons, (x, 126), (27 * is_lost, 0, 27, 24))


class Duel(Scene):
    """Yield it from a script. The result is whether Pip won."""

    def __init__(self, assets: Assets, hearts: int) -> None:
        super().__init__(background=assets.image("pictures/evening"), transition=Fade(0.8))
        self.knight = self.add(Fighter(assets, "knight_duel", 570, most_hearts=4))
        self.pip = self.add(Fighter(assets, "pip_duel", 390, most_hearts=3))
        self.pip.hearts = hearts
        self.menu = self.add(TextWindow((24, 440, 310, 140), WINDOW, rows=3))
        self.report = self.add(TextWindow((346, 440, 590, 140), WINDOW, rows=3))
        self.machine.push(Background(self.stop_on_hits()))

        attack, guard, wait = self.turn(ATTACK), self.turn(GUARD), self.turn(WAIT)
        double_attack_and_guard = Sequence(attack, attack, guard)
        self.knight.machine.push(Repeat(Sequence(attack, guard, wait, double_attack_and_guard)))

    @script
    def stop_on_hits(self, context: Context, machine: StateMachine) -> Steps:
        """Freeze the fighters on a hit. `time_scale` does not affect the scene's machine."""
        while True:
            pip, knight = self.pip.hearts, self.knight.hearts
            yield None
            if self.pip.hearts < pip or self.knight.hearts < knight:
                self.time_scale = 0
                yield Wait(0.15)
                self.time_scale = 1

    @script
    def turn(self, context: Context, machine: StateMachine, tactic: int) -> Steps:
        knight, pip = self.knight, self.pip
        knight.column = pip.column = READY
        _, choice = yield Race(choose(self.menu, [*MOVES.values()]), caption(self.report, PROMPT))
        move = [*MOVES][choice]
        knight_gain, pip_gain, sound, report = OUTCOMES[tactic, move]
        context.audio.play(f"sounds/{sound}")
        yield Parallel(knight.act(tactic, knight_gain), Direct(pip, pip.act(move, pip_gain)))
        yield say(self.report, report)
        if not (pip.hearts and knight.hearts):
            machine.cancel(context)  # the rest of the drill
            self.finish(pip.hearts > 0)
