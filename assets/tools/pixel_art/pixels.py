"""The village's palette, and an image class that draws with it."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product

import pygame

from .. import ASSETS_DIRECTORY

SCALE = 3
type Point = tuple[float, float]

# Each color has a one-character key. A ramp is a string of keys, from dark to light.
RAMPS = {
    "k": "2b2137",
    "12345": "24483f 2f6b45 4c9148 72ad52 a9cf68",
    "abcde": "4a2f35 7a4a3a ab7446 d3a668 e8cb90",
    "qro": "8a3041 c9493f ee8250",
    "yw": "f7c95c fbf1d5",
    "nmlj": "29386b 35619e 4d97c4 93d5dd",
    "6789": "4d4963 757692 a5a9bb d5d9de",
    "ts": "d9937a f6c7a0",
    "uvp": "453563 7a5288 d9829a",
}
PALETTE = {
    letter: pygame.Color(f"#{code}")
    for letters, codes in RAMPS.items()
    for letter, code in zip(letters, codes.split(), strict=True)
}
COLOR_KEYS = {tuple(color): letter for letter, color in PALETTE.items()}
DARKER_COLORS = dict(zip("2345bcdeqroywmlj789ts", "1234abcdaqrdenml678bt", strict=True))
NEIGHBOR_OFFSETS = ((1, 0), (-1, 0), (0, 1), (0, -1))


class PixelImage:
    """A low-resolution image. Colors are `PALETTE` keys, and drawing methods return `self`."""

    def __init__(self, width: int, height: int) -> None:
        self.width = width
        self.height = height
        self.surface = pygame.Surface((width, height), pygame.SRCALPHA)

    def create_blank(self) -> PixelImage:
        return PixelImage(self.width, self.height)

    def get_color(self, x: int, y: int) -> str:
        """Return the `PALETTE` key at (`x`, `y`), or "." if transparent or out of bounds."""
        if not (0 <= x < self.width and 0 <= y < self.height):
            return "."
        return COLOR_KEYS.get(tuple(self.surface.get_at((x, y))), ".")

    def get_filled_positions(self) -> Iterator[tuple[int, int]]:
        bounds = self.surface.get_bounding_rect()
        positions = product(range(bounds.left, bounds.right), range(bounds.top, bounds.bottom))
        return iter([position for position in positions if self.surface.get_at(position).a])

    def draw_rect(
        self, color: str, x: float, y: float, width: int = 1, height: int = 1
    ) -> PixelImage:
        pygame.draw.rect(self.surface, PALETTE[color], (x, y, width, height))
        return self

    def draw_ellipse(self, color: str, x: float, y: float, width: int, height: int) -> PixelImage:
        """Draw an ellipse centered on (`x`, `y`)."""
        rect = x - width // 2, y - height // 2, width, height
        pygame.draw.ellipse(self.surface, PALETTE[color], rect)
        return self

    def draw_polygon(self, color: str, *corners: Point) -> PixelImage:
        pygame.draw.polygon(self.surface, PALETTE[color], corners)
        return self

    def draw_lines(self, color: str, *points: Point, width: int = 1) -> PixelImage:
        pygame.draw.lines(self.surface, PALETTE[color], False, points, width)
        return self

    def draw_pattern(
        self, pattern: str, x: float, y: float, substitutions: Mapping[str, str] = {}
    ) -> PixelImage:
        """Draw `pattern`: space-separated rows of `PALETTE` keys, where "." is transparent."""
        for row_index, row in enumerate(pattern.split()):
            for column_index, color in enumerate(row):
                if color != ".":
                    self.draw_rect(substitutions.get(color, color), x + column_index, y + row_index)
        return self

    def paste_image(self, other: PixelImage, x: float = 0, y: float = 0) -> PixelImage:
        self.surface.blit(other.surface, (x, y))
        return self

    def create_mirrored(self) -> PixelImage:
        mirror = self.create_blank()
        mirror.surface = pygame.transform.flip(self.surface, True, False)
        return mirror

    def create_outlined(self, color: str = "k") -> PixelImage:
        outline = self.create_blank()
        for (x, y), (offset_x, offset_y) in product(self.get_filled_positions(), NEIGHBOR_OFFSETS):
            outline.draw_rect(color, x + offset_x, y + offset_y)
        return outline.paste_image(self)

    def create_shaded(self, ramp: str, shadow_width: int = 2) -> PixelImage:
        """Return this silhouette in the three colors of `ramp`, lit from the upper left."""
        dark, middle, light = tuple(ramp)
        result = self.create_blank()
        for x, y in self.get_filled_positions():
            if "." in (self.get_color(x + shadow_width, y), self.get_color(x, y + shadow_width)):
                result.draw_rect(dark, x, y)
            elif "." in (self.get_color(x - 1, y), self.get_color(x, y - 1)):
                result.draw_rect(light, x, y)
            else:
                result.draw_rect(middle, x, y)
        return result

    def darken_region(self, mask: PixelImage) -> PixelImage:
        """Replace each color under the filled pixels of `mask` with its `DARKER_COLORS` value."""
        for x, y in mask.get_filled_positions():
            darker = DARKER_COLORS.get(self.get_color(x, y))
            if darker:
                self.draw_rect(darker, x, y)
        return self

    def save(self, name: str) -> None:
        save_surface(self.surface, name)


def save_surface(surface: pygame.Surface, name: str) -> None:
    path = ASSETS_DIRECTORY / "village" / "pictures" / f"{name}.png"
    path.parent.mkdir(exist_ok=True)
    image = pygame.transform.scale_by(surface, SCALE)
    if pygame.mask.from_surface(surface, 254).count() == surface.width * surface.height:
        opaque = pygame.Surface(image.size, depth=24)  # no alpha, so blits do not blend
        opaque.blit(image)
        image = opaque
    pygame.image.save(image, path)


def create_sprite_sheet(*rows: Sequence[PixelImage]) -> PixelImage:
    width, height = rows[0][0].width, rows[0][0].height
    sheet = PixelImage(width * len(rows[0]), height * len(rows))
    for row_index, row in enumerate(rows):
        for column_index, cell in enumerate(row):
            sheet.paste_image(cell, column_index * width, row_index * height)
    return sheet


def add_drop_shadow(sprite: PixelImage, width: int, height: int = 4) -> PixelImage:
    """Return `sprite` over a translucent elliptical shadow of `width` by `height`."""
    cell = sprite.create_blank()
    shadow_rect = (cell.width - width) // 2, cell.height - height, width, height
    pygame.draw.ellipse(cell.surface, (*PALETTE["k"][:3], 70), shadow_rect)
    return cell.paste_image(sprite)
