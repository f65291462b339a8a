"""Images are identified by their pixels, across random start-ups and updates."""

import gc
import os

import pygame
import pytest

from t2sfsm import Game, SaveError, Scene

TILES = """
    COLORS = {"grass": "green", "water": "blue"}
    def create_image(color):
        image = pygame.Surface((2, 2))
        image.fill(color)
        return image
    class Tile(Actor):
        def __init__(self, kind, image):
            super().__init__()
            self.kind, self.image = kind, image
    def make():
        pool = {kind: create_image(color) for kind, color in COLORS.items()}
        kinds = [*COLORS, *random.choices([*COLORS], k=random.randint(20, 40))]
        random.shuffle(kinds)
        return Game(Scene(*(Tile(kind, IMAGE) for kind in kinds)))
    game = make()
"""


@pytest.mark.parametrize("image", ["pool[kind]", "create_image(COLORS[kind])"])
@pytest.mark.parametrize("grass", ["green", "yellow"])
def test_load_keeps_image_of_each_random_tile(launch, image, grass):
    source = TILES.replace("IMAGE", image)
    old = launch(source)
    for _ in range(5):
        new = launch(source.replace("green", grass))
        new.game.restore(old.play())
        tiles = new.game.scene.actors
        assert [tile.kind for tile in tiles] == [tile.kind for tile in old.game.scene.actors]
        assert all(t.image.get_at((0, 0)) == pygame.Color(old.COLORS[t.kind]) for t in tiles)
        assert bool(new.game.adaptations) == (grass != "green")


def create_images():
    sheet = pygame.Surface((7, 5), pygame.SRCALPHA)
    sheet.fill((1, 2, 3, 4))
    sheet.set_at((2, 2), "red")
    keyed, translucent, indexed = (pygame.Surface((3, 3), 0, depth) for depth in (24, 16, 8))
    keyed.set_colorkey("black")
    translucent.set_alpha(90)
    indexed.set_palette_at(0, (255, 128, 0))
    return [
        sheet,
        sheet.subsurface(1, 1, 3, 3),
        keyed,
        translucent,
        indexed,
        pygame.Surface((0, 0)),
    ]


def get_appearance(image):
    screen = pygame.Surface((8, 8))
    screen.fill("gray")
    screen.blit(image, (0, 0))
    return image.size, image.get_alpha(), image.get_colorkey(), screen.get_buffer().raw


def test_snapshot_stores_runtime_images_once():
    game, other = Game(Scene()), Game(Scene())
    game.step()
    game.data = [*create_images(), *create_images()] * 2
    saved = game.snapshot()
    other.restore(saved)
    assert [*map(get_appearance, other.data)] == [*map(get_appearance, game.data)]
    assert other.data[0] is other.data[12] and other.data[0] is not other.data[6]
    assert other.snapshot() == saved


def test_load_restores_pixels_in_place():
    game = Game(Scene())
    game.data = images = create_images()
    clean, before = game.snapshot(), [*map(get_appearance, images)]
    for image in images:
        image.fill("blue")
        image.set_alpha(200)
    painted, after, ids = game.snapshot(), [*map(get_appearance, images)], [*map(id, images)]
    for saved, expected in ((clean, before), (painted, after)):
        game.restore(saved)
        assert [*map(get_appearance, game.data)] == expected and [*map(id, game.data)] == ids


NOISE = """
    ground = Actor()
    ground.image = pygame.image.frombytes(random.randbytes(300 * 300 * 3), (300, 300), "RGB")
    game = Game(Scene(ground), name="Noise")
"""


def test_save_stores_large_random_image_once(launch, tmp_path):
    old = launch(NOISE)
    for slot in "12":
        old.game.save(slot)
    expected = pygame.image.tobytes(old.ground.image, "RGB")
    (stored,) = (tmp_path / "saves/pictures").iterdir()
    assert len(old.game.snapshot()) < 20_000
    vars(old).clear()
    gc.collect()  # so that this process no longer has the pixels
    text = stored.read_bytes()
    stored.unlink()
    with pytest.raises(SaveError, match="`pictures` directory"):
        launch(NOISE).game.load("1")
    stored.write_bytes(text)
    new = launch(NOISE)
    new.game.load("1")
    assert pygame.image.tobytes(new.ground.image, "RGB") == expected
    assert len(new.game.snapshot()) < 20_000


def test_save_deletes_unreferenced_images(launch, tmp_path):
    for slot in "1222":
        launch(NOISE).game.save(slot)
        for path in (tmp_path / "saves/pictures").iterdir():
            os.utime(path, (0, 0))
    launch(NOISE).game.save("3")
    assert len([*(tmp_path / "saves/pictures").iterdir()]) == 4  # 1, 2, the one before it, and 3


def test_load_shows_redrawn_file_and_restores_modified_asset(launch, tmp_path):
    def draw(color):
        image = pygame.Surface((2, 2))
        image.fill(color)
        pygame.image.save(image, tmp_path / "assets/hero.png")

    source = """
        hero = Actor()
        game = Game(Scene(hero))
        hero.plain = game.assets.image("hero")
        hero.flipped = pygame.transform.flip(hero.plain, True, False)
    """
    (tmp_path / "assets").mkdir()
    draw("red")
    clean = (old := launch(source)).play()
    old.hero.plain.fill("white")
    painted = old.play()
    draw("blue")
    new = launch(source)
    for saved, color in ((painted, "white"), (clean, "blue")):
        new.game.restore(saved)
        assert new.hero.plain is new.game.assets.image("hero")
        assert new.hero.plain.get_at((0, 0)) == pygame.Color(color)
        assert new.hero.flipped.get_at((0, 0)) == pygame.Color("blue")


@pytest.mark.parametrize("image", ["pygame.Surface((200, 200))", "game.assets.image('fog.png')"])
@pytest.mark.parametrize("holder", ["IMAGE", "{'fog': IMAGE}"])
def test_load_keeps_modified_global_image_after_update(launch, tmp_path, image, holder):
    pygame.image.save(pygame.Surface((4, 4)), tmp_path / "fog.png")
    source = f"""
        game = Game(Scene(), assets=".")
        FOG = {holder.replace("IMAGE", image)}
        def fog(): return FOG["fog"] if type(FOG) is dict else FOG
        game.step()
        """
    old = launch(source)
    clean = old.game.snapshot()
    old.fog().set_at((0, 0), "red")
    new = launch(source + "PATCH = 1")
    new.game.restore(old.game.snapshot())
    assert new.fog().get_at((0, 0)) == pygame.Color("red")
    new.game.restore(clean)
    assert new.fog().get_at((0, 0)) == pygame.Color("black")
