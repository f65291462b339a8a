"""A game with the library's classes in mid-run. Its samples must load, so never edit it."""

from pathlib import Path

import pygame

from t2sfsm import (
    Actor,
    Ask,
    Call,
    Direct,
    Game,
    Option,
    Parallel,
    Race,
    Repeat,
    Say,
    Scene,
    Sequence,
    Signal,
    SpriteActor,
    Story,
    Style,
    TextWindow,
    Tween,
    TypeText,
    Wait,
    WaitFor,
    WaitPress,
    WaitUntil,
    markup,
    saveable,
    script,
)
from t2sfsm.dialogue import (
    AskText,
    Bubble,
    Caption,
    KeyHints,
    Menu,
    MenuScene,
    PageWindow,
    PauseScene,
)
from t2sfsm.game import AutoSave, CrossFade, Fade
from t2sfsm.yarn import Presenter

HERE = Path(__file__).parent


@saveable
class Shout(Say):
    def __init__(self, text, loudness):
        super().__init__(text.upper(), "Barker")
        self.loudness = loudness


@saveable
class Nap(Wait):
    pass


class Stall(MenuScene):
    title = "Stall"

    def labels(self, game):
        return ["Apple", "Resume"]

    def choose(self, context, label):
        context.game.data["log"].append(label)
        if label == "Resume":
            self.close()


@script
def present(context, machine, line):
    yield Say(line.text, line.speaker)
    context.game.data["log"].append([line.id, line.tag("mood"), str(line.whole)])


@script
def perform(context, machine, command):
    yield Wait(frames=6)
    context.game.data["log"].append([command.name, *command.arguments, command.text])


class Showman(Presenter):
    def line(self, line, context):
        return present(line)

    def command(self, command, context):
        return perform(command)


@saveable
def is_late(context):
    return context.game.frame >= 25


@script
def toss(context, machine):
    yield Wait(frames=2)
    return "heads"


@script
def bet(context, machine, log):
    log.append((yield toss()))


@script
def interrupt(context, machine, actor):
    yield Wait(frames=1)
    actor.machine.push(Wait(frames=15))


@script
def tent(context, machine, prize):
    yield Wait(frames=4)
    context.scene.finish(prize)


@script
def day(context, machine, story, juggler, page, bubble, gong):
    log = context.game.data["log"]
    sign = markup("[b]Fair[/b] [ruby=きょう]今日[/ruby][pause=100/] [wave]only[/wave][ding/]!")
    yield Parallel(
        TypeText(sign, window=page, cps=30),
        Direct(juggler, Tween("rect.center", (200, 120), 0.5, ease="out_quad")),
        Race(Caption("Hup!", window=bubble), WaitUntil(is_late)),
        Repeat(Sequence(Nap(frames=4), Call(log.append, "nap")), times=3),
    )
    gong.emit("gong")
    yield Shout("roll up, roll up", 11)
    log.append((yield Menu(["Left", "Right"], focus=1, cancellable=True)))
    log.append((yield AskText("Who?", "Ann", "Barker", max_length=8)))
    log.append((yield Ask("Ride?", ["Wheel", Option("Ghost train", enabled=False), "No"])))
    for transition in (Fade(0.2, color="white"), CrossFade(0.2)):
        scene = Scene(background="navy", transition=transition)
        scene.machine.push(tent(len(log)))
        log.append((yield scene))
    yield Stall()
    log.append((yield story.play()))
    context.game.data["over"] = True


@script
def hear(context, machine, gong):
    context.game.data["log"].append((yield WaitFor(gong)))


def make_game():
    log, gong = [], Signal("gong")
    story = Story.load(HERE / "fair.yarn", presenter=Showman())
    juggler = SpriteActor()
    juggler.image, juggler.rect = pygame.Surface((8, 8)), pygame.FRect(40, 110, 8, 8)
    style = Style(size=16, outline=1)
    window = TextWindow((4, 250, 472, 80), style, speakers={"Barker": style.but(name_color="red")})
    page, bubble = PageWindow((4, 4, 472, 80)), Bubble(juggler)
    page.tags["ding"] = Call(log.append, "ding")
    window.machine.push(day(story, juggler, page, bubble, gong))
    gambler, listener, clerk = Actor(), Actor(), Actor()
    gambler.machine.defer(Call(log.append, "swept"))
    gambler.machine.push(bet(log))
    listener.machine.push_all([interrupt(gambler), hear(gong), WaitFor(Signal()), story.play()])
    clerk.machine.push(AutoSave(seconds=600, slot="fair"))
    scene = Scene(window, page, bubble, juggler, KeyHints(window), gambler, listener, clerk)
    scene.machine.push(Repeat(Sequence(WaitPress("pause"), PauseScene(style, {"en": "English"}))))
    game = Game(scene, size=(480, 360), seed=2, assets=HERE / "assets")
    game.data = {"log": log, "over": False, "spare": MenuScene()}
    return game, story, juggler
