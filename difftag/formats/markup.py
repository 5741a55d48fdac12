"""XML tags and escapes, as vertical files and marked-up prose have them."""

import html
import re
from collections.abc import Mapping

# Any other element ends a sentence, at its start and at its end.
_INLINE = frozenset(
    "a abbr b bdi cite code corr date del dfn em emph font foreign g hi i ins kbd lb mark milestone name ne num "
    "orgname orig pb persname placename q ref reg rs said seg sic small span strong sub sup term time tt u "
    "var w wbr".split()
)
_LINE = re.compile(r"<(?:/?[^\W\d][\w:.-]*+(?:\s[^\t]*)?/?|[!?].*)>[ \t]*")
_NAME = re.compile(r"<(/?)([^\W\d][\w:.-]*)")
_ID = re.compile(r"""\s(?:xml:)?id\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_ESCAPES = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'"}
_ESCAPE = re.compile("|".join(_ESCAPES))


def is_markup_line(line: str) -> bool:
    return bool(_LINE.fullmatch(line))


def name_of(tag: str) -> str:
    """The element that a tag opens or closes, in lower case. Empty for a comment or a declaration."""
    found = _NAME.match(tag)
    return found[2].lower() if found else ""


def is_inline(tag: str) -> bool:
    """Whether a tag may stand inside a sentence."""
    return name_of(tag) in _INLINE


def opened_by(tag: str) -> str:
    """The element that a tag opens, if it does."""
    return "" if tag.startswith("</") or tag.rstrip().endswith("/>") else name_of(tag)


def id_in(tag: str) -> str:
    found = _ID.search(tag)
    return html.unescape(found[1] or found[2] or "") if found else ""


def escaped(values: list[str]) -> list[str]:
    joined = "".join(values)
    return [html.escape(value, quote=False) for value in values] if any(c in joined for c in "&<>") else values


def unescaped(cells: list[str]) -> list[str]:
    return [_ESCAPE.sub(lambda found: _ESCAPES[found[0]], cell) if "&" in cell else cell for cell in cells]


def attribute(name: str, value: str) -> str:
    """With the space before it."""
    text = html.escape(" ".join(value.split()), quote=False).replace('"', "&quot;")
    return f' {name}="{text}"'


def reading_element(facts: Mapping[str, str]) -> str:
    """What stands before each of a sentence's several readings."""
    return f"<reading{''.join(attribute(key, value) for key, value in facts.items())}/>"
