"""Type variables, and their unification."""


class TypeVariable:
    """A type that later uses may determine: one of `candidates`, or any if that is empty."""

    __slots__ = ("candidates", "parent")

    def __init__(self, candidates: frozenset[str] = frozenset()) -> None:
        self.candidates = candidates
        self.parent: Type | None = None


type Type = str | TypeVariable


def make_type(candidates: frozenset[str]) -> Type:
    """Return the only candidate, or else a type variable for them."""
    if len(candidates) == 1:
        return next(iter(candidates))
    return TypeVariable(candidates)


def resolve_type(current: Type) -> Type:
    while isinstance(current, TypeVariable) and current.parent is not None:
        parent = current.parent
        if isinstance(parent, TypeVariable) and parent.parent is not None:
            current.parent = parent.parent  # path splitting keeps the chains short
        current = parent
    return current


def unify_types(first: Type, second: Type) -> bool:
    """Make two types equal, and return whether that was possible."""
    first, second = resolve_type(first), resolve_type(second)
    if first == second:
        return True
    if not isinstance(first, TypeVariable):
        first, second = second, first
    if not isinstance(first, TypeVariable):
        return False
    candidates = _get_candidates(second) or first.candidates
    if first.candidates:
        candidates &= first.candidates
        if not candidates:
            return False
    first.parent = make_type(candidates)
    if isinstance(second, TypeVariable):
        second.parent = first.parent
    return True


def describe_type(current: Type) -> str:
    return "a " + " or a ".join(sorted(_get_candidates(resolve_type(current))))


def _get_candidates(resolved: Type) -> frozenset[str]:
    if isinstance(resolved, TypeVariable):
        return resolved.candidates
    return frozenset({resolved})
