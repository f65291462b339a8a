"""Errors for mistakes in subclasses of `Actor` and `Scene`."""


class SetByInit:
    """A placeholder for an attribute that `__init__` sets. It reports a missing `super()`."""

    def __get__(self, instance: object, owner: type) -> SetByInit:
        if instance is None:
            return self
        raise RuntimeError(
            f"{owner.__name__} has no machine yet. Call super().__init__() at the start of "
            f"{owner.__name__}.__init__ (in a dataclass, of __post_init__)."
        )


def is_sprite_class(cls: type) -> bool:
    """Return whether `cls` derives from `pygame.sprite.Sprite`, without importing pygame."""
    return any((b.__module__, b.__name__) == ("pygame.sprite", "Sprite") for b in cls.__mro__)


def create_base_class_error(cls: type, cause: str) -> TypeError:
    """Return the error for `cls`, whose combination of actor and sprite bases cannot work."""
    actor_bases = [base for base in cls.__bases__ if hasattr(base, "supports_sprite")]
    names = [base.__name__ for base in actor_bases if base.__name__ != "Actor"]
    if not any(base.supports_sprite for base in actor_bases):
        names.append("SpriteActor")
    for base in cls.__bases__:
        if base not in actor_bases and base.__name__ != "Sprite":
            names.append(base.__name__)
    return TypeError(
        f"{cls.__name__} cannot have these bases, because {cause}. "
        f"Write `class {cls.__name__}({', '.join(names)})`, and call super().__init__(...) once."
    )
