"""The map, its characters, and the player's movement."""

import json
from dataclasses import dataclass

from pygame import BLEND_RGB_MAX, BLEND_RGB_MULT, Color, Rect, Surface, Vector2

from t2sfsm import (
    Actor,
    Context,
    Direct,
    Race,
    Repeat,
    Scene,
    Sequence,
    StateMachine,
    Steps,
    TextWindow,
    Wait,
    script,
)
from t2sfsm.game import Assets, Fade

from .figures import LEFT, SKY, Figure, Marker, Person, Walk, Walker, animate, wander
from .words import ASSETS_DIRECTORY, CAPTION, WINDOW, caption, say

MAP_DATA = json.loads((ASSETS_DIRECTORY / "map.json").read_bytes())
WALLS = [Rect(wall) for wall in MAP_DATA["walls"]]
WALKABLE_RECT = Rect(0, 0, 960, 576)
TALK_DISTANCE = 62  # The greatest get_distance, in pixels, at which the player can talk.

READING_KEYS = (
    "[b]{confirm}[/b] Next      [b]{rewind}[/b] Back a line      "
    "[b]{skip}[/b] Skip      [b]{pause}[/b] Menu"
)
WALKING_KEYS = (
    "[b]{up} {left} {down} {right}[/b] Walk      [b]{confirm}[/b] Talk      "
    "[b]{pause}[/b] Menu      [b]{quick_save}[/b] Save      [b]{quick_load}[/b] Load"
)
NOTICE = (
    "BRIDGE CLOSED. Duels daily, as follows:\n[b]Attack, Guard, Wait, Attack, Attack, Guard.[/b]"
)


class Village(Scene):
    def __init__(self, assets: Assets) -> None:
        super().__init__(background=assets.image("pictures/ground"), transition=Fade(0.8))
        self.add_scenery(assets)
        self.add_people(assets)
        self.sign = self.add(Figure(assets, "sign", (555, 309)))
        self.tower = self.add(Figure(assets, "tower", (852, 288), columns=4))
        self.goal_marker = self.add(Marker(assets, "goal"))
        self.chat_marker = self.add(Marker(assets, "chat"))
        self.narrator = self.add(TextWindow((110, 462, 740, 100), WINDOW, rows=2))
        self.errand = self.add(TextWindow((290, 8, 380, 32), CAPTION.but(color="#f7c95c")))
        self.keys = self.add(TextWindow((0, 570, 960, 30), CAPTION.but(radius=0)))
        self.keys.machine.push(caption(self.keys, READING_KEYS))

    def add_scenery(self, assets: Assets) -> None:
        for image_name, x, y in MAP_DATA["props"]:
            self.add(Figure(assets, image_name, (x, y)))
        for image_name, x, y, depth in MAP_DATA["animated"]:
            figure = self.add(Figure(assets, image_name, (x, y), columns=6))
            figure.layer = depth
            figure.machine.push(Repeat(animate(0, 1, 2, 3, 4, 5)))
        for image_name, speed, area, rest_seconds in [
            ("hen", 40, Rect(60, 372, 150, 18), 3),
            ("hen", 50, Rect(230, 500, 260, 30), 3),
            ("duck", 18, Rect(668, 450, 24, 110), 2),
            ("butterfly", 60, Rect(770, 380, 160, 170), 0),
        ]:
            self.add(Walker(assets, image_name, area.center, speed)).machine.push(
                wander(area, rest_seconds)
            )

    def add_people(self, assets: Assets) -> None:
        self.pip = Person(assets, "pip", "Pip", (426, 240), speed=170)
        self.baker = Person(assets, "baker", "Marta", (132, 270), speed=80)
        self.fisher = Person(assets, "fisher", "Old Tobin", (582, 420), speed=40)
        self.child = Person(assets, "wren", "Wren", (300, 330), speed=130)
        self.knight = Person(assets, "knight", "Sir Oswin", (660, 348), speed=110)
        self.neighbours = [self.baker, self.fisher, self.child, self.knight]
        for person in (self.pip, *self.neighbours):
            self.add(person)
            self.add(person.bubble)

        self.knight.row = LEFT
        self.baker.machine.push(create_patrol(1.5, (250, 280), (150, 345), (132, 270)))
        self.fisher.machine.push(create_patrol(3, (582, 470), (582, 420)))
        self.child.machine.push(create_patrol(0.3, (444, 330), (444, 390), (300, 390), (300, 330)))

    @script
    def explore(self, context: Context, machine: StateMachine, goal: Figure, errand: str) -> Steps:
        """The player has the controls for as long as this runs: until they reach `goal`."""
        while True:
            self.goal_marker.target = goal
            keys = Direct(self.keys, caption(self.keys, WALKING_KEYS))
            _, met = yield Race(Direct(self.pip, Roam(self)), caption(self.errand, errand), keys)
            self.goal_marker.target = self.chat_marker.target = None
            if met is goal:
                return
            if isinstance(met, Person):
                yield met.stop_for(self.pip, Sequence(*map(met.say, met.small_talk)))
            else:
                yield say(self.narrator, NOTICE)

    def find_talk_target(self) -> Figure | None:
        def get_distance(figure: Figure) -> float:
            return figure.position.distance_to(self.pip.position)

        nearest = min(*self.neighbours, self.sign, self.tower, key=get_distance)
        if get_distance(nearest) > TALK_DISTANCE:
            return None
        return nearest

    def can_move(self, step: Vector2) -> bool:
        """Return whether Pip may move by `step`. An existing overlap does not block him."""
        before = self.pip.feet
        after = before.move_to(midbottom=self.pip.position + step)
        people = [other.feet for other in self.neighbours if not other.feet.colliderect(before)]
        return WALKABLE_RECT.contains(after) and after.collidelist(WALLS + people) < 0


def create_patrol(rest_seconds: float, *waypoints: tuple[int, int]) -> Repeat[Context, Walker]:
    return Repeat(
        Sequence(*(Sequence(Wait(rest_seconds), Walk(waypoint)) for waypoint in waypoints))
    )


@dataclass
class Roam:
    """Walk with the arrows, sliding along walls. Reply with what the player chooses to talk to."""

    village: Village

    def update(self, context: Context, machine: StateMachine[Context, Person]) -> None:
        village, pip = self.village, machine.owner
        pip.column = 0
        target = village.find_talk_target()
        village.chat_marker.target = target
        if target is village.goal_marker.target:
            village.chat_marker.target = None
        if target is not None and context.input.take("confirm"):
            return machine.reply(target)
        desired_step = Vector2().move_towards(
            Vector2(context.input.direction) * 99, pip.speed * context.dt
        )
        for step in (desired_step, Vector2(desired_step.x, 0), Vector2(0, desired_step.y)):
            if step and village.can_move(step):
                pip.step_to(pip.position + step)
                break
        machine.reserve_suspend(self)


class Dusk(Actor):
    """Tween its `daylight` to black, and only the lamps are left."""

    layer = SKY + 1

    def __init__(self, assets: Assets) -> None:
        super().__init__()
        self.lamplight = assets.image("pictures/lamplight")
        self.daylight = Color("white")

    def draw(self, surface: Surface) -> None:
        light = self.lamplight.copy()
        light.fill(self.daylight, special_flags=BLEND_RGB_MAX)
        surface.blit(light, special_flags=BLEND_RGB_MULT)
