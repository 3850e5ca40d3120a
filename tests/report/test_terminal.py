import io

from lexcount.render.terminal import print_section
from lexcount.result import Section, Table
from rich.cells import cell_len
from rich.console import Console


def printed(section, *, terminal, width=80, encoding="utf-8", details=True):
    file = io.TextIOWrapper(io.BytesIO(), encoding, errors="backslashreplace")
    options = {"color_system": None, "_environ": {"TERM": "xterm"}}
    console = Console(file=file, force_terminal=terminal, width=width, **options)
    print_section(section, console, details=details)
    file.seek(0)
    return file.read()


def has_dots(output):
    return any("\u2801" <= c <= "\u28ff" for c in output) or "\\u28" in output


def test_words_stay_text(specimen):
    output = printed(specimen.section(), terminal=True)
    assert "\x1b" not in output
    assert "\u202e" not in output
    for expected in ("[/bold]", "\\x1b[31mred", "1.500  [1.250, 1.750]", "Skipped: too short"):
        assert expected in output


def test_the_sketch_appears_only_where_the_terminal_allows(specimen):
    section = specimen.section()
    assert has_dots(printed(section, terminal=True))
    assert not has_dots(printed(section, terminal=False))
    assert not has_dots(printed(section, terminal=True, width=50))
    assert not has_dots(printed(section, terminal=True, encoding="ascii"))


def test_a_wide_table_is_split_in_a_terminal_and_whole_in_a_pipe():
    values = [1_000_000 + i for i in range(14)]
    section = Section("", tables=[Table("", ["name", *"abcdefghijklmn"], [("book", *values)])])
    narrow = printed(section, terminal=True, width=60)
    assert max(map(cell_len, narrow.splitlines())) <= 60
    assert all(f"{value:,}" in narrow for value in values)
    assert printed(section, terminal=False, width=60).count("book") == 1


def test_without_details_only_findings_show(specimen):
    listed = Table("Strongest", ["type"], [("whale",)], finding=True)
    more = Section("More", verdict="It holds.", tables=[listed, Table("Rivals", ["a"], [(1,)])])
    section = Section("All", verdict="So it is.", parts=[*specimen.section().parts, more])
    output = printed(section, terminal=True, details=False)
    for expected in ("It holds.", "whale", "Skipped: too short", "\\x1b[31mred", "So it is."):
        assert expected in output
    assert not any(hidden in output for hidden in ("Rivals", "1.500", "\x1b"))
    assert not has_dots(output)
