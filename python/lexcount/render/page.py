"""A result as one HTML file that needs no network."""

import base64
import hashlib
import os
from collections.abc import Mapping
from dataclasses import replace

from lexcount import __version__
from lexcount.data.counts import Counts
from lexcount.data.overview import top_types_table
from lexcount.errors import UsageError
from lexcount.output import MAKER, PAGE_OPENING, replacing
from lexcount.render.markup import asset, attribute, body_html, element, section_html, text
from lexcount.render.terms import terms_used
from lexcount.result import Result, Section

_TOP_TYPES = 1000  # among all the tables of a page
_FEWEST_TOP_TYPES = 10
_MOST_TABLES = 3  # more groups share one


def write_html(
    result: Result,
    path: str | os.PathLike[str],
    *,
    counts: Counts | Mapping[str, Counts] | None = None,
    title: str = "",
    provenance: Mapping[str, str] | None = None,
) -> None:
    """Write any result as one HTML page, which holds its figures and needs no network.

    Parameters
    ----------
    result
        What `measure_laws`, `compare`, `report_sweeps` or a single law gave.
    path
        The file to write. It is replaced only once the page is complete.
    counts
        Adds a searchable table of the commonest types, or one for each name of a mapping.
    title
        What was measured, shown under the page's heading.
    provenance
        What a reader needs to repeat the work, such as ``{"Seed": "0"}``.

    Returns
    -------
    None

    Example
    -------
    >>> laws = lexcount.measure_laws("moby.txt")
    >>> lexcount.write_html(laws, "moby.html", counts=laws.counts, title="Moby Dick")
    """
    if not isinstance(result, Result):
        raise UsageError(
            f"a page shows a result, such as measure_laws gives, not {type(result).__name__}"
        )
    section = result.section()
    parts = [*section.parts, *([_types_section(counts)] if counts else [])]
    facts = {**(provenance or {}), "Version": f"lexcount {__version__}"}
    page = _page(replace(section, parts=parts), title, facts)
    with replacing(path) as file:
        file.write(page.encode())


def _types_section(counts: Counts | Mapping[str, Counts]) -> Section:
    if isinstance(counts, Counts):
        return Section("Top types", tables=[top_types_table(counts, _TOP_TYPES)])
    each = max(_TOP_TYPES // len(counts), _FEWEST_TOP_TYPES)
    tables = {name: top_types_table(group, each) for name, group in counts.items()}
    if len(tables) <= _MOST_TABLES:
        named = [replace(table, title=f"{table.title} of {n}") for n, table in tables.items()]
        return Section("Top types", tables=named)
    first = next(iter(tables.values()))
    joined = replace(
        first,
        title=f"The {each:,} commonest types of each",
        columns=["", *first.columns],
        rows=[(name, *row) for name, table in tables.items() for row in table.rows],
        formats=["", *first.formats],
    )
    return Section("Top types", tables=[joined])


def _page(section: Section, subject: str, facts: Mapping[str, str]) -> str:
    script = asset("page.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    # The policy makes the browser itself refuse any request and any script but ours.
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
    policy += f"script-src 'sha256-{digest}'"
    parts = "".join(
        section_html(part, 2, f"part-{i}")
        for i, part in enumerate(section.parts)
        if not part.skipped
    )
    recipe = "".join(
        f"<div>{element('dt', name)}<dd>{'<br>'.join(map(text, value.splitlines()))}</dd></div>"
        for name, value in facts.items()
    )
    return f"""{PAGE_OPENING}<html lang="en">
<head>
<meta charset="utf-8">
<meta name="generator" content="{MAKER} {__version__}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<link rel="icon" href="data:,">
<title>{attribute(": ".join(filter(None, [section.title, subject])))}</title>
<style>{asset("sections.css")}{asset("page.css")}</style>
</head>
<body class="lexcount">
<header>{element("h1", section.title)}{subject and f'<p class="subject">{text(subject)}</p>'}
{element("p", section.explanation, "explanation")}</header>
<main>
<section id="findings"><h2>Findings</h2>{_findings(section)}{body_html(section)}</section>
{parts}
{_terms(section)}
<section id="reproduce"><h2>To reproduce</h2><dl class="recipe">{recipe}</dl></section>
</main>
<script>{script}</script>
</body>
</html>
"""


def _terms(section: Section) -> str:
    terms = terms_used(section).items()
    rows = "".join(f"<div>{element('dt', t)}{element('dd', meaning)}</div>" for t, meaning in terms)
    return rows and f'<section id="terms"><h2>Terms</h2><dl class="terms">{rows}</dl></section>'


def _findings(section: Section) -> str:
    """The overall verdict, then each part's, linked to its section."""
    rows = []
    for i, part in enumerate(section.parts):
        name = text(part.title) if part.skipped else f'<a href="#part-{i}">{text(part.title)}</a>'
        if finding := _finding(part, "td", ""):
            rows.append(f'<tr><th scope="row">{name}</th>{finding}</tr>')
    table = f'<table class="findings"><tbody>{"".join(rows)}</tbody></table>' if rows else ""
    pointer = '<p class="explanation">The <a href="#terms">terms</a> are defined below.</p>'
    return _finding(section, "p", "verdict") + table + pointer * bool(terms_used(section))


def _finding(section: Section, tag: str, kind: str) -> str:
    if section.skipped:
        return element(tag, f"Skipped: {section.skipped}", "skipped")
    return element(tag, section.verdict, kind)
