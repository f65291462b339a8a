"""Opens the saves of earlier releases of the village.

A script that was saved in format 1 resumes only in identical code, so do not edit those below.
"""

from collections.abc import Iterator

from t2sfsm import Context, Race, State, StateMachine, Steps, saveable, script
from t2sfsm.dialogue import PauseScene

from ..village.plot import Card, create_title_scene
from ..village.words import is_ja

saveable(PauseScene, was=["card.CardMenu"])
saveable(Card, was=["card.Card"])
saveable(vars(Card)["present"], was=["card.Card.present"])
saveable(create_title_scene, was=["plot.title"])


@saveable(name="words.bilingual")
@script
def bilingual(context: Context, machine: StateMachine, english: State, japanese: State) -> Steps:
    """Run the one in the player's language, and start again if that changes."""
    while True:
        winner, answer = yield Race(language_change(), japanese if is_ja(context) else english)
        if winner == 1:
            return answer


@saveable(name="words.language_change")
@script  # type: ignore[arg-type]
def language_change(context: Context, machine: StateMachine) -> Iterator[None]:
    was_ja = is_ja(context)
    while is_ja(context) == was_ja:
        yield
