"""Cached functions with parameters: random and modified results are state, and others are not."""

import gc
import weakref

import pytest

from t2sfsm import SaveError

ROOMS = """
    from functools import cache, lru_cache
    class Room:
        def __init__(self, name): self.name, self.items, self.size = name, [], 9
    @DECORATOR
    def get_room(name, floor=0): return Room(name)
    get_room("hall").items.append("rug")
    game = Game(Scene())
    game.step()
"""
DECORATORS = ["cache", "lru_cache(8)", "lru_cache(8, typed=True)"]


@pytest.mark.parametrize("decorator", DECORATORS)
@pytest.mark.parametrize("patch", ["", "    UNRELATED = 1"])
def test_load_restores_modified_results(launch, decorator, patch):
    source = ROOMS.replace("DECORATOR", decorator)
    old = launch(source)
    before = old.play()
    old.get_room("hall").items.append("key")
    old.get_room("attic", floor=2).size = 1
    new = launch(source + patch)
    new.game.restore(old.play())
    assert new.game.adaptations == []
    for saved in (new.play(), new.play()):
        new.game.restore(saved)
        assert (new.get_room("hall").items, new.get_room("attic", floor=2).size) == (
            ["rug", "key"],
            1,
        )
    new.game.restore(before)
    assert (new.get_room("hall").items, new.get_room("attic", floor=2).size) == (["rug"], 9)


def test_load_preserves_identity_of_result_that_game_holds(launch):
    source = ROOMS.replace("DECORATOR", "cache")
    old, new = launch(source), launch(source)
    old.game.data = old.get_room("attic").items
    new.game.restore(old.play())
    assert new.game.data is new.get_room("attic").items


def test_load_after_edit_keeps_and_reports_only_modified_results(launch):
    source = ROOMS.replace("DECORATOR", "cache")
    old, new = launch(source), launch(source.replace("[], 9", "[], 8"))
    old.get_room("attic").items.append("key")
    old.game.data = old.get_room("cellar")
    new.game.restore(old.play())
    assert [new.get_room(name).size for name in ("attic", "cellar", "hall")] == [9, 8, 8]
    assert "get_room(…), which now returns another" in new.game.adaptations[0]


def test_load_refuses_renamed_cache_with_modified_result(launch):
    source = ROOMS.replace("DECORATOR", "cache")
    old = launch(source)
    old.get_room("attic").size = 1
    with pytest.raises(SaveError, match=r"get_room\(…\).*find_room\(…\)"):
        launch(source.replace("get_room", "find_room")).game.restore(old.play())


def test_load_restores_random_results_of_method(launch):
    source = """
        import functools
        class World(Scene):
            @functools.cache
            def get_height(self, x): return random.random()
        game = Game(World())
    """
    old, new = launch(source), launch(source)
    old.play()
    height = old.game.scene.get_height(3)
    new.game.scene.get_height(3)
    new.game.restore(old.play())
    assert (new.game.scene.get_height(3), new.game.adaptations) == (height, [])


LOADERS = """
    import functools, pathlib
    @functools.lru_cache(4)
    def load_image(name):
        image = pygame.Surface((2, 2))
        image.fill(pathlib.Path(name).read_text())
        return image
    @functools.cache
    def load_font(size): return pygame.Font(None, size)
    game = Game(Scene())
    game.step()
"""


def test_snapshot_omits_pure_results(launch, tmp_path):
    (tmp_path / "rat").write_text("red")
    program = launch(LOADERS)
    before = program.game.snapshot()
    image, font = program.load_image("rat"), program.load_font(9)
    assert program.game.snapshot() == before
    program.game.restore(before)
    assert program.load_image("rat") is image and program.load_font(9) is font


@pytest.mark.parametrize(("is_modified", "expected"), [(False, "blue"), (True, "red")])
def test_load_reads_edited_file_unless_image_was_modified(launch, tmp_path, is_modified, expected):
    (tmp_path / "rat").write_text("red")
    old = launch(LOADERS)
    old.game.data = old.load_image("rat")
    if is_modified:
        old.game.data.set_at((1, 1), "green")
    (tmp_path / "rat").write_text("blue")
    new = launch(LOADERS)
    new.game.restore(old.play())
    assert new.load_image("rat").get_at((0, 0)) == new.pygame.Color(expected)
    assert len(new.game.adaptations) == 1


def test_evicted_results_are_released(launch):
    program = launch(ROOMS.replace("DECORATOR", "lru_cache(2)"))
    reference = weakref.ref(program.get_room("first"))
    for number in range(9):
        program.get_room(number)
    gc.collect()
    assert reference() is None


def test_snapshot_refuses_modified_result_that_cannot_be_encoded(launch):
    program = launch(ROOMS.replace("DECORATOR", "cache"))
    program.get_room("attic").items.append(item for item in ())
    with pytest.raises(SaveError, match="get_room"):
        program.game.snapshot()


@pytest.mark.parametrize("decorator", ["cache", "lru_cache(None, typed=True)", "lru_cache(8)"])
@pytest.mark.parametrize(
    "target", ["partial(create, 1)", "Factory().create", "wraps(create)(lambda *a, **k: [])"]
)
def test_load_restores_cache_of_any_user_callable(launch, decorator, target):
    source = f"""
        from functools import cache, lru_cache, partial, wraps
        def create(*arguments, **keywords): return []
        class Factory:
            def create(self, *arguments, **keywords): return []
        get = {decorator}({target})
        def get_all(): return [get(), get(1), get("a"), get((1, 2)), get(1, 2.0, size=3)]
        game = Game(Scene())
        game.step()
    """
    old, new = launch(source), launch(source)
    for number, result in enumerate(old.get_all()):
        result.append(number)
    new.game.restore(old.play())
    assert new.get_all() == [[0], [1], [2], [3], [4]]


SINGLETON = """
    import functools
    @functools.cache
    class Wallet:
        gold = 0
    game = Game(Scene())
    game.step()
"""


def test_load_restores_instance_of_cached_class(launch):
    old, new = launch(SINGLETON), launch(SINGLETON)
    old.Wallet().gold = 5
    new.game.restore(old.game.snapshot(portable=True))
    assert new.Wallet().gold == 5


def test_snapshot_refuses_bounded_cache_of_class(launch):
    program = launch(SINGLETON.replace(".cache", ".lru_cache(4)"))
    program.Wallet()
    with pytest.raises(SaveError, match=r"lru_cache of the class Wallet"):
        program.game.snapshot()


def test_snapshot_refuses_result_of_cached_generator(launch):
    program = launch(
        ROOMS.replace("DECORATOR", "cache")
        .replace("return Room", "yield Room")
        .replace('.items.append("rug")', "")
    )
    next(program.get_room("attic"))
    with pytest.raises(SaveError, match="get_room"):
        program.game.snapshot()
