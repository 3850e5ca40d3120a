"""Sections as HTML, for pages and notebooks. Every string passes through `text`."""

import base64
import html
import re
from collections.abc import Sequence
from importlib.resources import files

from lexcount.printable import printable
from lexcount.render.drawing import images
from lexcount.result import Figure, Number, Panel, Section, Table, show_interval, show_value

_RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff"
_RIGHT_TO_LEFT_RUN = re.compile(f"[{_RIGHT_TO_LEFT}]+(?:[ \u200c\u200d]+[{_RIGHT_TO_LEFT}]+)*")
_MARKERS = re.compile(rb'<use [^>]*?( style="fill[^"]*")/>(?: <use [^>]*?\1/>)+')
# A power such as n^0.81 or (τ/e^s)^−β. Users' own words stand in curly quotes, and match first.
_POWER = re.compile(
    r"“[^”]*”|(?:(?<!\w)([^\W\d_])|(?<=[\d)]))"
    r"\^(?:\(([^()]+)\)|([−-]?(?:\d+(?:\.\d+)?|(?<=e\^)\w+|[^\W\d_][₀-₉]?))(?!\w))"
)
_SIGN_OF_PROSE = re.compile("[ ·−α-ω]")  # a type shown in a table has no space
_LONG_TABLE = 20  # rows; a longer one scrolls


def attribute(string: str) -> str:
    return html.escape(printable(string))


def text(string: str) -> str:
    """Plain text as HTML. Right-to-left words are isolated, so that they reorder no neighbour."""
    return _RIGHT_TO_LEFT_RUN.sub(r"<bdi>\g<0></bdi>", attribute(string))


def prose(string: str) -> str:
    """As `text`, with the powers of its formulas raised."""
    shown = text(string)
    return _POWER.sub(_raised, shown) if "^" in string and _SIGN_OF_PROSE.search(string) else shown


def _raised(power: re.Match[str]) -> str:
    base, exponent = power[1], power[2] or power[3]
    if not exponent:
        return power[0]
    return f"{f'<var>{base}</var>' if base else ''}<sup>{exponent.replace('-', '−')}</sup>"


def element(tag: str, string: str, kind: str = "") -> str:
    """An element of class `kind` that holds plain text, or nothing if there is no text."""
    opening = f'{tag} class="{kind}"' if kind else tag
    return f"<{opening}>{prose(string)}</{tag}>" if string else ""


def asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def notebook_html(section: Section) -> str:
    style = asset("sections.css")
    return f'<style>{style}</style><div class="lexcount">{section_html(section, 3)}</div>'


def section_html(section: Section, level: int, anchor: str = "") -> str:
    """A section and its parts, under a heading of the given level."""
    opening = f'<section id="{anchor}">' if anchor else "<section>"
    heading = element(f"h{min(level, 6)}", section.title)
    parts = "".join(section_html(part, level + 1) for part in section.parts)
    return f"{opening}{heading}{lead_html(section)}{body_html(section)}{parts}</section>\n"


def lead_html(section: Section) -> str:
    return (
        element("p", section.explanation, "explanation")
        + element("p", section.skipped and f"Skipped: {section.skipped}", "skipped")
        + element("p", section.verdict, "verdict")
    )


def body_html(section: Section) -> str:
    figures = "".join(map(_figure, section.figures))
    notes = "".join(element("li", note) for note in section.notes)
    return "\n".join(
        [
            f'<div class="figures">{figures}</div>' if figures else "",
            _numbers(section.numbers),
            *map(_table, section.tables),
            f'<ul class="notes">{notes}</ul>' if notes else "",
        ]
    )


def _figure(figure: Figure) -> str:
    # One image a panel, so that they stand side by side on a desk and stack on a phone.
    panels = "".join(map(_image, figure.panels))
    caption = element("figcaption", figure.caption)
    name = attribute(figure.name)
    kind = "single" if len(figure.panels) == 1 else "several"
    return f'<figure class="{kind}" data-name="{name}"><div>{panels}</div>{caption}</figure>'


def _image(panel: Panel) -> str:
    svg = compact_svg(images([panel], ["svg"])[0])
    about = " against ".join(filter(None, [panel.y_label, panel.x_label]))
    alt = attribute(f"{panel.title}: {about}" if panel.title else about)
    return f'<img alt="{alt}" src="data:image/svg+xml;base64,{base64.b64encode(svg).decode()}">'


def compact_svg(svg: bytes) -> bytes:
    """The same picture without comments, excess digits, and the style that every marker repeats."""
    svg = re.sub(rb"\s+", b" ", re.sub(rb"<!--.*?-->|<!DOCTYPE.*?>", b"", svg, flags=re.S))
    svg = re.sub(rb"(\d\d\.\d\d)\d+", rb"\1", svg)
    return _MARKERS.sub(lambda run: b"<g%s>%s</g>" % (run[1], run[0].replace(run[1], b"")), svg)


def _numbers(numbers: Sequence[Number]) -> str:
    if not numbers:
        return ""
    rows = "".join(
        f"<div><dt>{prose(number.label)}</dt><dd><b>{text(show_value(number))}</b> "
        f"{element('span', show_interval(number), 'interval')}</dd>"
        f"{element('dd', number.null, 'null')}</div>"
        for number in numbers
    )
    return f'<dl class="numbers">{rows}</dl>'


def _table(table: Table) -> str:
    kinds = ["" if table.holds_text(i) else ' class="n"' for i in range(len(table.columns))]

    def row(tag: str, cells: Sequence[str]) -> str:
        pairs = zip(kinds, cells, strict=True)
        return "<tr>" + "".join(f"<{tag}{k}>{prose(cell)}</{tag}>" for k, cell in pairs) + "</tr>\n"

    title = attribute(table.title)
    search = (
        f'<p class="search" hidden><input type="search" placeholder="Search" '
        f'aria-label="Search: {title}"> <output></output></p>'
    )
    kind = "table" + " long" * (len(table.rows) > _LONG_TABLE) + " searchable" * table.searchable
    return (
        f'<div class="{kind}">{element("p", table.title, "title")}{search * table.searchable}'
        f'<div class="scroll" tabindex="0" role="region" aria-label="{title}"><table>'
        f"<thead>{row('th', table.columns)}</thead>"
        f"<tbody>{''.join(row('td', cells) for cells in table.shown_rows())}</tbody>"
        "</table></div></div>"
    )
