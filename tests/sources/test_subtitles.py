"""SRT and WebVTT, with pysubs2 as an independent writer and reader."""

import random

import pysubs2
import pytest
from lexcount import InputError
from reading import read, save

SRT = (
    "1\n00:00:01,000 --> 00:00:02,500 X1:1\n<i>red fox</i>\n{\\an8}<font color=red>1984</font>\n\n"
    "2\n00:00:03,000 --> 00:00:04,000\n\n"
    "3\n00:00:05,000 --> 00:00:06,000\n1 < 2 & AT&T\n\nafter a blank\n\n"
)
VTT = (
    "WEBVTT - a title\nLanguage: en\n\nSTYLE\n::cue { color: red }\n\nNOTE no\nnot this\n\n"
    "a name\n00:01.000 --> 00:02.000 align:start\n<v Tom>red <c.x>f</c><00:01.500>ox &amp;\n\n"
    "NOTE nor this\n\n00:00:03.000 --> 00:00:04.000\n<ruby>漢<rt>かん</rt></ruby>\n"
)


@pytest.mark.parametrize("name", ["a.srt", "a.vtt", "a.txt"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_only_the_spoken_lines(tmp_path, name, ending, encoding):
    spoken = {SRT: "red fox\n1984\n1 < 2 & AT&T\nafter a blank\n", VTT: "red fox &\n漢\n"}
    for content, text in spoken.items():
        path = save(tmp_path / name, content.replace("\n", ending).encode(encoding))
        assert read(path).texts == [text]
        assert read(path, format="text").texts == [content]


def test_rolling_captions_count_once(tmp_path):
    cues = [" \nred<00:00:01.000><c> fox</c>", "red fox\n ", "red fox\nowl", "owl\n "]
    body = "".join(f"00:00:01.000 --> 00:00:02.000\n{cue}\n\n" for cue in cues)
    found = read(save(tmp_path / "a.vtt", f"WEBVTT\nKind: captions\n\n{body}"))
    assert found.texts == ["red fox\nowl\n"] and found.tallies.total() == 3
    said_twice = "00:00:01,000 --> 00:00:02,000\nno\n\n" * 2
    assert read(save(tmp_path / "a.srt", said_twice)).texts == ["no\nno\n"]


@pytest.mark.parametrize("kind", ["srt", "vtt"])
def test_any_blocks_give_the_independent_readers_text(tmp_path, kind):
    rng, written = random.Random(0), pysubs2.SSAFile()
    for number in range(600):
        words = rng.choices(["red", "é中", r"{\i1}fox{\i0}", r"a\Nb", "- 12 x"], k=4)
        written.append(pysubs2.SSAEvent(number * 999, number * 999 + 500, " ".join(words)))
    path = save(tmp_path / f"a.{kind}", written.to_string(kind))
    expected = "".join(f"{cue.plaintext}\n" for cue in pysubs2.load(path))
    for size in (1, 4099, 1 << 20):
        assert read(path, size).texts == [expected]


def test_damaged_subtitles_read_alike_in_any_blocks(tmp_path):
    rng = random.Random(1)
    for sound in [SRT, VTT] * 20:
        lines = [line[: rng.choice([0, 3, 99, 99, 99])] for line in sound.split("\n") * 60]
        path = save(tmp_path / "a.srt", sound + "\n".join(lines))
        assert read(path, 1).texts == read(path).texts


def test_what_is_no_subtitles_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"no cue.*format='text'"):
        read(save(tmp_path / "a.srt", "red fox"))
    with pytest.raises(InputError, match="limit of 1 MiB"):
        read(save(tmp_path / "a.srt", SRT + "<a " * 1_000_000), 1 << 16)
