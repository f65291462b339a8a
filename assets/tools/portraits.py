"""Generate every expression of the novel's three characters, and its icon."""

from PIL import Image

from . import ASSETS_DIRECTORY
from .painting import bram, nika, odile
from .painting.canvas import Canvas


def main() -> None:
    for name, character in {"bram": bram, "odile": odile, "nika": nika}.items():
        for expression_name, expression in character.EXPRESSIONS.items():
            canvas = Canvas(300, 440)
            character.draw_portrait(canvas, expression)
            canvas.save(ASSETS_DIRECTORY / "novel" / name / f"{expression_name}.png")
    with Image.open(ASSETS_DIRECTORY / "novel" / "bram" / "smile.png") as portrait:
        icon = portrait.crop((90, 0, 510, 420)).resize((256, 256))
        icon.save(ASSETS_DIRECTORY / "novel" / "icon.png")


if __name__ == "__main__":
    main()
