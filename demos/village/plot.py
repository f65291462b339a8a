"""The story, from top to bottom. The position in the script `tell` is its only progress."""

from collections.abc import Callable
from functools import partial

from t2sfsm import (
    Context,
    Direct,
    Parallel,
    Race,
    Repeat,
    Scene,
    Sequence,
    Skippable,
    State,
    StateMachine,
    Steps,
    TextWindow,
    Tween,
    Wait,
    WaitPress,
    script,
)
from t2sfsm.dialogue import PauseScene, TitleScene
from t2sfsm.game import Assets, Fade

from .duel import WAIT, Duel
from .figures import DOWN, LEFT, SKY, Figure, Walk, animate
from .town import Dusk, Village
from .words import CAPTION, HEADING, LANGUAGES, WINDOW, caption, say

TITLE = "The Supper Bell\nA short story about a long wait"
THE_END = (
    "[size=68][b]The End[/b][/size]\n"
    "Nobody could finish the loaf. It holds up the bridge to this day."
)
KEYS = "[b]{confirm}[/b] Play      [b]{pause}[/b] Menu"

type Sequel = Callable[[Assets], Scene]


def create_pause_menu(assets: Assets) -> State:
    menu = PauseScene(WINDOW, LANGUAGES, title=partial(create_title_scene, assets))
    return Repeat(Sequence(WaitPress("pause"), menu))


def create_title_scene(assets: Assets) -> Scene:
    screen = TitleScene(
        partial(begin, assets),
        title=TITLE,
        background="pictures/evening",
        music="music/village",
        languages=LANGUAGES,
        style=WINDOW,
    )
    screen.transition = Fade(1.2)
    screen.add(Figure(assets, "knight_duel", (668, 378), columns=5)).column = WAIT
    return screen


def begin(assets: Assets) -> Scene:
    """Return the first scene of a new game."""
    village = Village(assets)
    village.narrator.machine.push(play(village))
    return village


@script
def play(context: Context, machine: StateMachine, village: Village) -> Steps:
    """A press of `skip` runs the story ahead, as far as the next caption or the duel."""
    context.audio.play_music("music/village")
    yield Skippable(tell(village))


@script
def tell(context: Context, machine: StateMachine, village: Village) -> Steps:
    pip, baker, knight = village.pip, village.baker, village.knight
    yield opening(village)

    yield village.explore(baker, "Ask Marta the baker for help")
    hearts = yield baker.stop_for(pip, take_arms(village))

    yield village.explore(knight, "Challenge the knight on the bridge")
    yield knight.stop_for(pip, challenge(village))
    while not (yield fight(hearts)):
        yield knight.say("Well fought! Do come again. I shall do exactly the same thing.")
        yield village.explore(knight, "Read the sign, then try the knight again")
        hearts = 3
    yield give_way(village)

    yield village.explore(village.tower, "Ring the bell")
    yield supper(village)
    village.replace(Card(context.game.assets, "night", THE_END, sequel=begin))


@script
def opening(context: Context, machine: StateMachine, village: Village) -> Steps:
    yield say(village.narrator, "In Little Tarry, nobody sits down to supper until the bell rings.")
    yield say(village.narrator, "On Monday, a knight was told to hold the bridge until it rang.")
    yield say(village.narrator, "The bell is on the far side of the bridge. Today is Thursday.")
    yield village.pip.say("And I'm the bell-ringer. People have started to look at me.")
    village.knight.small_talk = ["Halt! I never duel the unarmed. Kindly fetch something."]
    village.child.small_talk = ["No supper means no bedtime!", "I've been up since [b]Monday![/b]"]
    village.fisher.small_talk = [
        "I've watched that knight for three days. Same six moves, round and round.",
        "On the third he has a little rest. I'd hit him then, if I hit people.",
    ]


@script
def take_arms(context: Context, machine: StateMachine, village: Village) -> Steps:
    """Reply with the number of hearts that Pip has left."""
    pip, baker = village.pip, village.baker
    yield baker.say("Three days I've stirred that stew, Pip. It has started stirring back.")
    yield baker.say("A knight must give way if he loses a duel. You need a weapon. Come along.")
    yield Parallel(Direct(baker, Walk((132, 252))), Direct(pip, Walk((290, 288))))
    baker.face(pip.position)
    pip.face(baker.position)
    baker.small_talk = ["If you get hurt, nibble the crust. Use your back teeth."]

    loaf = village.add(Figure(context.game.assets, "loaf", (150, 228)))
    loaf.layer = SKY
    yield baker.say("Monday's baguette. I've been splitting firewood with it. Catch!")
    yield Direct(loaf, Tween("position", (250, -10), 0.5, ease="out_quad"))
    warning = caption(pip.bubble, "[shake]Press [b]Enter[/b] to catch it![/shake]")
    winner, _ = yield Race(WaitPress("confirm"), Wait(2), warning)
    yield Direct(loaf, Tween("position", pip.rect.move(0, 24).midtop, 0.3, ease="in_quad"))
    if winner == 0:
        context.audio.play("sounds/guard")
        yield baker.say("Good hands! Now go and be brave, before the stew gets out.")
    else:
        context.audio.play("sounds/hit")
        yield Direct(loaf, Tween("position", pip.feet.bottomright, 0.6, ease="out_bounce"))
        yield baker.say("Oh, your poor head. Still, now we know it works.")
    village.remove(loaf)
    return 3 if winner == 0 else 2


@script
def challenge(context: Context, machine: StateMachine, village: Village) -> Steps:
    pip, knight = village.pip, village.knight
    yield knight.say("Halt! None shall pass until the bell rings.")
    yield pip.say("But I'm the one who rings it.")
    yield knight.say("Splendid! Ring it, and you may pass.")
    yield pip.say("…I challenge you to a duel.")


@script
def fight(context: Context, machine: StateMachine, hearts: int) -> Steps:
    context.audio.play_music("music/battle", fade=0.4)
    won = yield Duel(context.game.assets, hearts)
    context.audio.play_music("music/village", fade=0.4)
    return won


@script
def give_way(context: Context, machine: StateMachine, village: Village) -> Steps:
    knight = village.knight
    context.audio.play("sounds/win")
    yield knight.say("Beaten by bread! Oh, thank goodness. I haven't eaten since Monday either.")
    yield Direct(knight, Sequence(Walk((770, 348)), Walk((790, 390))))
    knight.row = LEFT
    knight.small_talk = ["Pass, friend! Briskly, if you would."]


@script
def supper(context: Context, machine: StateMachine, village: Village) -> Steps:
    pip, baker, knight, child = village.pip, village.baker, village.knight, village.child
    yield Direct(pip, Sequence(Walk((852, 316)), Walk((852, 300))))
    context.audio.play("sounds/bell")
    yield Direct(village.tower, Repeat(animate(1, 2, 3, 0), times=3))

    for person, seat in [(child, (303, 441)), (baker, (345, 441)), (village.fisher, (480, 468))]:
        person.machine.cancel(context)  # no more patrols
        person.machine.push(Walk(seat))
    yield Parallel(
        Direct(pip, Sequence(Walk((790, 340)), Walk((540, 340)), Walk((387, 441)))),
        Direct(knight, Sequence(Wait(0.6), Walk((760, 352)), Walk((540, 352)), Walk((429, 441)))),
        Direct(village.add(Dusk(context.game.assets)), Tween("daylight", (0, 0, 0), seconds=5)),
    )
    village.add(Figure(context.game.assets, "lights", (285, 510))).layer = SKY + 2
    pip.row = baker.row = knight.row = child.row = DOWN
    village.fisher.row = LEFT

    yield knight.say("My orders end at the bell. I have no idea what comes next.")
    yield baker.say("Stew comes next. Then more stew.")
    yield village.fisher.say("You know, the river's only knee deep.")
    yield Wait(1.2)
    yield child.say("[wave]Zzz…[/wave]")


class Card(Scene):
    """The ending: an image with a heading. Global actors do not run in an unsaveable scene."""

    can_save = False

    def __init__(self, assets: Assets, image_name: str, heading: str, sequel: Sequel) -> None:
        super().__init__(background=assets.image(f"pictures/{image_name}"), transition=Fade(1.2))
        self.heading = self.add(TextWindow((0, 10, 960, 170), HEADING))
        self.keys = self.add(TextWindow((260, 548, 440, 32), CAPTION))
        self.heading.machine.push(self.present(heading, sequel))
        self.machine.push(create_pause_menu(assets))

    @script
    def present(
        self, context: Context, machine: StateMachine, heading: str, sequel: Sequel
    ) -> Steps:
        context.audio.play_music("music/village", fade=1)
        yield Race(WaitPress("confirm"), caption(self.heading, heading), caption(self.keys, KEYS))
        self.replace(sequel(context.game.assets))
