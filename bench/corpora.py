"""The benchmark corpora: UTF-8 files with LF line ends, made on first use and then kept."""

from codecs import BOM_UTF8
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from mmap import ACCESS_READ, mmap
from pathlib import Path

import novels
import packages
import reference
import regex
import synthetic
from lexcount.machine import cache_folder
from lexcount.output import replacing
from lexcount.timing import read_through

FOLDER = cache_folder() / "corpora"
FAMILIES = {
    "gimp": "gimp-help",
    "help": "libreoffice-help",
    "kicad": "kicad-doc",
    "l10n": "libreoffice-l10n",
    "reference": "debian-reference",
}


@dataclass(frozen=True)
class Corpus:
    label: str
    path: Path
    real: bool = True  # neither repeated nor synthetic, so fit for a headline

    @property
    def megabytes(self):
        return self.path.stat().st_size / 1e6

    def keeps_bom_or_cr(self):
        with self.path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
            return data[:3] == BOM_UTF8 or data.find(b"\r") >= 0

    def blocks(self, size=1 << 20):
        """The text in runs of whole lines, of about `size` characters."""
        with self.path.open(encoding="utf-8") as file:
            while block := file.read(size):
                yield block + file.readline()


def translations(script, *names, **families):
    """Each distinct line that uses a script, so no boilerplate and nothing left untranslated."""
    names += tuple(f"{FAMILIES.get(f, f)}-{code}" for f in families for code in families[f].split())
    uses_script = regex.compile(script).search
    seen = set()
    for name in names:
        for text in packages.texts(name):
            lines = dict.fromkeys(filter(uses_script, map(str.strip, text.split("\n"))))
            yield "".join(f"{line}\n" for line in lines if line not in seen)
            seen.update(lines)


def linux_source():
    for _, tarball in packages.files(packages.versioned("linux-source"), r"source[^/]*\.tar\.xz$"):
        for _, file in packages.archived(tarball):
            with suppress(UnicodeDecodeError):  # a few pictures
                yield file.read().decode()


def linux_doc():
    english_text = r"/Documentation/(?!translations/|.*\.gif)"
    return packages.texts(packages.versioned("linux-doc"), english_text)


def every(nth, name):
    """Blocks spread evenly over a corpus, so that the part resembles the whole."""
    return islice(load(name).blocks(1 << 18), 0, None, nth)


def joined(*names):
    return (block for name in names for block in load(name).blocks())


def cyrillic():
    return translations(
        r"\p{Cyrillic}",
        "debian-handbook",
        "gnome-user-docs",
        "mueller7-dict",
        kicad="ru",
        fortunes="ru bg",
        help="ru",
        gimp="ru uk",
        manpages="ru ru-dev uk uk-dev sr",
        l10n="ru uk bg be sr mk kk mn",
    )


def cjk():
    return translations(
        r"[\p{Han}\p{Hiragana}\p{Katakana}]",
        "debian-handbook",
        "gnome-user-docs",
        "aptitude-doc-ja",
        "lilypond-doc-html-ja",
        "developers-reference-ja",
        kicad="ja zh",
        reference="ja zh-cn zh-tw",
        fortunes="zh",
        help="ja zh-cn zh-tw",
        gimp="ja zh-cn",
        manpages="ja ja-dev zh",
        l10n="ja zh-cn zh-tw",
    )


def european():
    return translations(r"[\u00c0-\u017f]", help="de fr es pl cs hu fi tr pt-br sv da sk sl et")


REAL = {
    "english": lambda: novels.eltec("eng"),
    "german": lambda: novels.eltec("deu"),
    "french": lambda: novels.eltec("fra"),
    "russian": novels.russian,
    "chinese": lambda: novels.chinese("英雄传奇", "谴责公案"),
    "gcide": lambda: packages.texts("dict-gcide", r"\.dict\.dz$"),
    "linux-doc": linux_doc,
    "cyrillic": cyrillic,
    "cjk": cjk,
    "code": lambda: every(6, "linux"),
    "linux": linux_source,
    "linux-tenth": lambda: every(10, "linux"),
    "european": european,
    "greek": lambda: translations(r"\p{Greek}", "gnome-user-docs", help="el", l10n="el"),
    "hindi": lambda: translations(r"\p{Devanagari}", help="hi", l10n="hi"),
    "korean": lambda: translations(r"\p{Hangul}", "gnome-user-docs", help="ko", l10n="ko"),
    "thai": lambda: translations(r"\p{Thai}", l10n="th"),
    "vietnamese": lambda: translations(r"[\u1ea0-\u1ef9đ]", help="vi", l10n="vi"),
    "rare-scripts": lambda: translations(
        r"[\u0590-\u06ff\u0900-\u0d7f\u0f00-\u0fff\p{Khmer}]",
        "gnome-user-docs",
        help="km dz",
        l10n="ar he ta bn km mr ne",
    ),
    "scripts": lambda: joined("greek", "hindi", "korean", "thai", "vietnamese", "rare-scripts"),
}
REPEATED = {
    "books": lambda: [reference.book(name) for name in reference.book_encodings()] * 10,
    "huge": lambda: joined(*["linux"] * 4),
}
SYNTHETIC = {
    "logs": lambda: synthetic.log_lines(500_000),
    "numbers": lambda: synthetic.number_rows(1_000_000),
    "chat": lambda: synthetic.chat_records("".join(joined("european")).split("\n")),
}
RECIPES = REAL | REPEATED | SYNTHETIC

NOVELS = ("english", "german", "russian", "chinese")  # the headline's
USUAL = ("gcide", "linux-doc", "cyrillic", "cjk", "code")
HELD_OUT = ("european", "scripts", "logs", "numbers", "chat")  # never tune on these


def load(name):
    """The stock corpus of that name, or else the file at that path; either in the page cache."""
    if name not in RECIPES:
        if not Path(name).is_file():
            raise ValueError(f"{name} is no file, nor one of {', '.join(RECIPES)}")
        corpus = Corpus(Path(name).name, Path(name))
    else:
        kind = " (repeated)" if name in REPEATED else " (synthetic)" if name in SYNTHETIC else ""
        corpus = Corpus(name + kind, FOLDER / f"{name}.txt", real=not kind)
        if not corpus.path.exists():
            FOLDER.mkdir(parents=True, exist_ok=True)
            with replacing(corpus.path) as file:
                for text in RECIPES[name]():
                    file.write(text.replace("\r", "").replace("\ufeff", "").encode())
    read_through([corpus.path], threads=1)
    return corpus
