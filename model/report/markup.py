"""HTML from plain values. Whatever is not already `Html` is escaped, so text stays text."""

from collections.abc import Iterable
from html import escape
from typing import TypeAlias
from urllib.parse import urlencode


class Html(str):
    """Markup that needs no more escaping."""


Content: TypeAlias = "str | Iterable[Content] | None"


def join(content: Content) -> Html:
    """Text, markup and any nesting of them, one after the other. None is left out."""
    if isinstance(content, str):
        return content if isinstance(content, Html) else Html(escape(content))
    return Html("".join(map(join, content or ())))


def tag(selector: str, *content: Content, **attributes: object) -> Html:
    """An element, named as in CSS. An attribute's underscores become hyphens.

    >>> print(tag("p.note", "a < b", aria_label='"b"'))
    <p class="note" aria-label="&quot;b&quot;">a &lt; b</p>
    """
    name, *classes = selector.split(".")
    written = "".join(
        f' {key.replace("_", "-")}="{escape(str(value))}"'
        for key, value in {"class": " ".join(classes) or None, **attributes}.items()
        if value is not None
    )
    return Html(f"<{name}{written}>{join(content)}</{name}>")


def card(title: str, caption: Content, *content: Content, wide: bool = False) -> Html:
    """A figure, with a line on how to read it."""
    header = tag("figcaption", tag("h3", title), tag("p", caption))
    return tag("figure.card.wide" if wide else "figure.card", header, content)


def table(name: str, header: Iterable[Content], rows: Iterable[Content]) -> Html:
    """A table of the class `name`. Where it is too wide, it scrolls instead of the page."""
    head = tag("thead", tag("tr", [tag("th", cell, scope="col") for cell in header]))
    return tag("div.scroll", tag(f"table.{name}", head, tag("tbody", rows)))


def row(label: Content, *cells: Content, marked: bool = False) -> Html:
    content = tag("th", label, scope="row"), [tag("td", cell) for cell in cells]
    return tag("tr.marked" if marked else "tr", content)


def facts(name: str, pairs: Iterable[tuple[Content, Content]]) -> Html:
    """Labelled values, in a list of the class `name`."""
    return tag(f"dl.{name}", [tag("div", tag("dt", k), tag("dd", v)) for k, v in pairs])


def legend(**labels: str) -> Html:
    """A key to a chart: for each class of mark, what it stands for."""
    return tag("ul.legend", [tag("li", tag(f"i.key.{k}"), text) for k, text in labels.items()])


def episode_link(episode_id: str, query_id: str) -> str:
    """The address of a query within its episode."""
    return "#" + urlencode({"episode": episode_id, "query": query_id})
