"""Sprites that stand, walk and talk."""

from dataclasses import dataclass

from pygame import Rect, Surface, Vector2
from pygame.typing import Point

from t2sfsm import Actor, Context, Direct, State, StateMachine, Steps, Wait, script
from t2sfsm.dialogue import Bubble
from t2sfsm.game import Assets

from .words import BUBBLE, say

DOWN, LEFT, RIGHT, UP = range(4)  # the rows of a walk cycle
SKY = 1000  # a layer over everything that stands on the ground
STRIDE = 14  # pixels walked in each of its columns


class Figure(Actor[Context]):
    """One cell of a sprite sheet, with its feet at `position`."""

    def __init__(
        self, assets: Assets, image_name: str, position: Point, columns: int = 1, rows: int = 1
    ) -> None:
        super().__init__()
        self.sheet = assets.image(f"pictures/{image_name}")
        self.size = self.sheet.width // columns, self.sheet.height // rows
        self.column = self.row = 0
        self.set_position(position)

    def set_position(self, position: Point) -> None:
        self.position = Vector2(position)
        self.layer = self.position.y  # lower on the screen is nearer

    @property
    def rect(self) -> Rect:
        return Rect((0, 0), self.size).move_to(midbottom=self.position)

    def draw(self, surface: Surface) -> None:
        width, height = self.size
        surface.blit(self.sheet, self.rect, (self.column * width, self.row * height, width, height))


@script
def animate(context: Context, machine: StateMachine[Context, Figure], *columns: int) -> Steps:
    for column in columns:
        machine.owner.column = column
        yield Wait(0.2)


class Walker(Figure):
    def __init__(self, assets: Assets, image_name: str, position: Point, speed: float) -> None:
        super().__init__(assets, image_name, position, columns=4, rows=4)
        self.speed = speed
        self.walked = 0.0

    @property
    def feet(self) -> Rect:
        return Rect(0, 0, 30, 18).move_to(midbottom=self.position)

    def face(self, point: Point) -> None:
        x, y = point - self.position
        is_horizontal = abs(x) >= abs(y)
        if is_horizontal and x > 0:
            self.row = RIGHT
        elif is_horizontal:
            self.row = LEFT
        elif y > 0:
            self.row = DOWN
        else:
            self.row = UP
        self.column = 0

    def step_to(self, point: Vector2) -> None:
        self.face(point)
        self.walked += self.position.distance_to(point)
        self.column = int(self.walked / STRIDE) % 4
        self.set_position(point)


@dataclass
class Walk:
    """Walk in a straight line. After an interruption it resumes from the same position."""

    to: Point

    def update(self, context: Context, machine: StateMachine[Context, Walker]) -> None:
        walker = machine.owner
        if walker.position == self.to:
            walker.column = 0
        else:
            walker.step_to(walker.position.move_towards(self.to, walker.speed * context.dt))
            machine.reserve_suspend(self)


@script
def wander(context: Context, machine: StateMachine, area: Rect, rest: float) -> Steps:
    rng = context.rng
    while True:
        yield Walk((rng.randint(area.left, area.right), rng.randint(area.top, area.bottom)))
        yield Wait(rng.uniform(0, rest))


class Person(Walker):
    def __init__(
        self, assets: Assets, image_name: str, name: str, position: Point, speed: float
    ) -> None:
        super().__init__(assets, image_name, position, speed)
        self.name = name
        self.bubble = Bubble(self, BUBBLE, size=(380, 170))
        self.small_talk: list[str] = []

    def say(self, text: str) -> State:
        return say(self.bubble, text, self.name)

    def stop_for(self, other: Walker, conversation: State) -> State:
        """Return a state that suspends this person's own states during `conversation`."""
        return Direct(self, self._turn_to(other, conversation))

    @script
    def _turn_to(
        self, context: Context, machine: StateMachine, other: Walker, conversation: State
    ) -> Steps:
        pose = self.row, self.column
        self.face(other.position)
        other.face(self.position)
        answer = yield conversation
        self.row, self.column = pose
        return answer


class Marker(Actor[Context]):
    """A balloon that bobs over its `target`, while it has one."""

    layer = SKY

    def __init__(self, assets: Assets, image_name: str) -> None:
        super().__init__()
        self.picture = assets.image(f"pictures/{image_name}")
        self.bob = 0
        self.target: Figure | None = None

    def update(self, context: Context) -> None:
        self.bob = context.frame // 24 % 2 * 3

    def draw(self, surface: Surface) -> None:
        if self.target is not None:
            x, y = self.target.position
            height = min(self.target.rect.height - 3, 204)  # On the tower, this is the roof.
            surface.blit(self.picture, self.picture.get_rect(midbottom=(x, y - height + self.bob)))
