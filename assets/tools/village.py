"""Generate the village demo's images and map."""

from functools import partial

from .pixel_art import people, props
from .pixel_art.duel import save_duel_images
from .pixel_art.pixels import PixelImage, create_sprite_sheet
from .pixel_art.village_map import PROPS, save_map


def create_window_frame(fill_color: str, border_color: str) -> PixelImage:
    """Return a nine-slice window frame."""
    corner = "..kk .kRR kRPP kRPP"
    half = PixelImage(12, 12)
    half.draw_rect("k", 2, 0, 8, 12)
    half.draw_rect(border_color, 2, 1, 8, 10)
    half.draw_rect(fill_color, 2, 2, 8, 8)
    half.draw_rect("k", 0, 2, 1, 8)
    half.draw_rect(border_color, 1, 2, 1, 8)
    for rows, y in ((corner, 0), (" ".join(reversed(corner.split())), 8)):
        half.draw_pattern(rows, 0, y, {"P": fill_color, "R": border_color})
    return half.paste_image(half.create_mirrored())


def main() -> None:
    factories = {
        name: partial(people.create_person, appearance)
        for name, appearance in people.APPEARANCES.items()
    }
    for name, create_frame in factories.items():
        people.create_walk_cycle(create_frame).save(name)
    people.create_walk_cycle(people.create_hen).save("hen")
    people.create_walk_cycle(people.create_duck).save("duck")
    bush = PixelImage(20, 15).paste_image(props.create_foliage(18, 14, 5), 1, 0)
    images = {
        "butterfly": people.create_walk_cycle(people.create_butterfly),
        "oak": props.create_tree(1),
        "elm": props.create_tree(2, "k1234"),
        "apple": props.create_tree(3, fruit="or rq"),
        "maple": props.create_tree(4, "aqroy"),
        "bush": bush.create_outlined(),
        "tower": create_sprite_sheet([props.create_tower(swing) for swing in (0, 1, 0, -1)]),
        "smoke": create_sprite_sheet([props.create_smoke(step) for step in range(6)]),
        "cat": create_sprite_sheet([props.create_cat(step) for step in range(6)]),
        "goal": props.create_marker("...q... ...q... ...q... ....... ...q...", "y"),
        "chat": props.create_marker(". . .a.a.a."),
        "frame": create_window_frame("u", "d"),
        "bakery": props.create_bakery(),
        "cottage": props.create_cottage(),
        "well": props.create_well(),
        "table": props.create_table(),
        "sign": props.create_sign(),
        "fence": props.create_fence(),
        "barrels": props.create_barrels(),
        "loaf": props.create_loaf(),
    }
    for name in images.keys() - PROPS.keys():
        images[name].save(name)
    save_map(images)
    save_duel_images()


if __name__ == "__main__":
    main()
