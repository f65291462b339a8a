"""The swarm demo."""

from demos import swarm


def test_swarm_fireflies_patrol_flee_and_spawn_sparks(monkeypatch):
    monkeypatch.setattr(swarm, "FIREFLY_COUNT", 400)
    game = swarm.make_game()
    fireflies = [actor for actor in game.scene.actors if isinstance(actor, swarm.Firefly)]
    sparks = set()
    for _ in range(280):
        game.step()
        sparks |= {actor for actor in game.scene.actors if isinstance(actor, swarm.Spark)}
    assert sum(firefly.home.distance_to(firefly.rect.center) > 1 for firefly in fireflies) > 330
    assert 20 < sum(firefly.image is firefly.lit_image for firefly in fireflies) < 100
    assert 10 < sum(spark.scene is None for spark in sparks) < len(sparks)
    assert game.screenshot().size == swarm.SIZE
