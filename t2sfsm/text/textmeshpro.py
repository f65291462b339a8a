"""Detects TextMeshPro's rich text tags, such as `<b>`, in Yarn scripts written for Unity.

They are reported and not converted, since Yarn Spinner passes them to the presenter unchanged.
"""

import re

_TAG_NAMES = (
    "a align allcaps alpha b br color cspace font font-weight gradient i indent line-height "
    "line-indent link lowercase margin margin-left margin-right mark mspace nobr noparse page pos "
    "rotate s size smallcaps space sprite strikethrough style sub sup u uppercase voffset width"
)
_TAG = re.compile(
    rf"</?(?P<name>{_TAG_NAMES.replace(' ', '|')})(?:[ =/][^<>]*)?>|<#[0-9a-f]{{3,8}}>",
    re.IGNORECASE,
)
_EQUIVALENTS = frozendict(
    b="[b]…[/b]",
    i="[i]…[/i]",
    u="[u]…[/u]",
    br="[br/]",
    color="[color=red]…[/color]",
    size="[size=30]…[/size] or [size=120%]…[/size]",
    sprite="[icon=name/]",
    noparse="[nomarkup]…[/nomarkup]",
)


def get_unity_tag_warning(source: str, offset: int) -> str | None:
    """Return a warning if a TextMeshPro tag starts at `offset` in `source`."""
    tag = _TAG.match(source, offset)
    if tag is None:
        return None
    name = (tag["name"] or "color").lower()
    hint = "Remove it, or enclose it in [nomarkup] if it is meant to be shown."
    if name in _EQUIVALENTS:
        hint = f"Write {_EQUIVALENTS[name]}."
    return f"{tag[0]} is a TextMeshPro tag, so players see it literally. {hint}"
