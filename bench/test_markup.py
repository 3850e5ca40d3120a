"""Word counts of markup and other formats, against their libraries merely reading the text."""

import multiprocessing
import re
import struct
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from html import escape
from itertools import islice
from xml.parsers import expat

import conllu
import corpora
import lexcount
import numpy as np
import packages
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pysubs2
import pytest
import reference
from fastwarc.warc import ArchiveIterator, WarcRecordType
from isal import igzip
from lxml import etree
from processes import spelled

TITLE = "Markup and other formats, counted"
FOLDER = corpora.FOLDER / "markup"
FILES = 8  # of each format that is written here, so that every contender can use all its cores
BOOKS = ("en-", "de-", "fr-", "es-", "ru-")


def paragraphs(megabytes):
    """Those of the reference books in spaced scripts, over and over."""
    names = [name for name in reference.book_encodings() if name.startswith(BOOKS)]
    found = [" ".join(p.split()) for name in names for p in reference.book(name).split("\n\n")]
    size = 0
    while True:
        for paragraph in filter(None, found):
            yield paragraph
            if (size := size + len(paragraph.encode())) > megabytes * 1e6:
                return


def pages():
    """Python's manual, as Debian ships it."""
    for _, file in packages.files("python3.11-doc", r"\.html$"):
        yield file.read()


def record(kind, content_type, body):
    head = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: https://example.org/\r\n"
    head += f"Content-Type: {content_type}\r\nContent-Length: {len(body)}\r\n\r\n"
    return igzip.compress(head.encode() + body + b"\r\n\r\n", 2)


def as_warc(page):
    response = b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\n\r\n" + page
    return record("response", "application/http; msgtype=response", response)


def wet_records():
    source = paragraphs(64)
    while text := "\n".join(islice(source, 20)):
        yield record("conversion", "text/plain", text.encode())


def as_tei(paragraph):
    marked = re.sub(r"(?<= )([A-Z]\w{6,})", r'<hi rend="italic">\1</hi>', escape(paragraph, False))
    return f"<p>{marked}</p>\n".encode()


def as_conllu(paragraph):
    words = enumerate(re.findall(r"\w+|\S", paragraph), 1)
    lines = [f"{n}\t{w}\t{w.lower()}\tNOUN\t_\tNumber=Sing\t{n - 1}\tdep\t_\t_\n" for n, w in words]
    return f"# text = {paragraph}\n{''.join(lines)}\n".encode()


def as_srt(paragraph):
    cues = enumerate(re.findall(r"\S.{0,60}(?: |$)", paragraph), 1)
    return "".join(f"{n}\n00:01:02,000 --> 00:01:04,500\n{cue}\n\n" for n, cue in cues).encode()


PARTS = {
    "html": pages,
    "warc.gz": lambda: map(as_warc, pages()),
    "wet.gz": wet_records,
    "xml": lambda: map(as_tei, paragraphs(64)),
    "conllu": lambda: map(as_conllu, paragraphs(1)),
    "srt": lambda: map(as_srt, paragraphs(4)),
}


def prepared(suffix):
    folder = FOLDER / suffix
    if not folder.exists():
        draft = FOLDER / f"{suffix}.partial"
        draft.mkdir(parents=True, exist_ok=True)
        parts = list(PARTS[suffix]())
        files = len(parts) if suffix == "html" else FILES
        for number in range(files):
            data = b"".join(
                parts[number * len(parts) // files : (number + 1) * len(parts) // files]
            )
            if suffix == "xml":
                data = b"<TEI><text>\n%s</text></TEI>" % data
            (draft / f"{number:04}.{suffix}").write_bytes(data)
        draft.rename(folder)
    return folder


def page_text(page):
    root = etree.fromstring(page, etree.HTMLParser(encoding="utf-8"))
    return etree.tostring(root, method="text", encoding="utf-8")


def read_html(path):
    return len(page_text(path.read_bytes()))


def read_xml(path):
    parts, parser = [], expat.ParserCreate()
    parser.buffer_text, parser.CharacterDataHandler = True, parts.append
    with path.open("rb") as file:  # as a stream, which is how files of any size must be read
        while block := file.read(1 << 20):
            parser.Parse(block, False)
    parser.Parse(b"", True)
    return sum(map(len, parts))


def read_wet(path):
    return sum(len(each.reader.read()) for each in ArchiveIterator(str(path), parse_http=False))


def read_warc(path):
    responses = ArchiveIterator(str(path), WarcRecordType.response)
    return sum(len(page_text(each.reader.read())) for each in responses)


def read_conllu(path):
    with path.open(encoding="utf-8") as file:
        return sum(len(word["form"]) for sentence in conllu.parse_incr(file) for word in sentence)


def read_srt(path):
    return sum(len(cue.plaintext) for cue in pysubs2.load(path))


READERS = {
    "html": ("lxml", read_html),
    "xml": ("Expat", read_xml),
    "warc.gz": ("FastWARC and lxml", read_warc),
    "wet.gz": ("FastWARC", read_wet),
    "conllu": ("conllu", read_conllu),
    "srt": ("pysubs2", read_srt),
}


@pytest.mark.parametrize("suffix", READERS)
def test_against_reading(race, suffix, threads):
    folder, (library, read) = prepared(suffix), READERS[suffix]
    paths = sorted(folder.iterdir())
    # Most of these libraries hold the GIL, so each core has a process, started beforehand.
    with ProcessPoolExecutor(threads, multiprocessing.get_context("fork")) as pool:
        list(pool.map(read, paths[:threads]))
        at_once = max(len(paths) // (8 * threads), 1)
        race(
            TITLE,
            f"{suffix} ({library})",
            {
                "lexcount": partial(lexcount.count, folder, threads=threads),
                "reading": lambda: sum(pool.map(read, paths, chunksize=at_once)),
            },
            # Only the amount of text can be compared: readers keep scripts, or drop the spaces.
            agree=lambda counts, size: 0.5 < counts.n_bytes / size < 2,
            work=sum(path.stat().st_size for path in paths) / 1e6,
            target=0.8,
        )


def test_frequency_list(race, tmp_path, threads):
    words = spelled(np.arange(2_000_000))[:, :7].copy().view("S7").ravel().astype(str)
    table = pa.table({"word": words, "count": 10**7 // np.arange(1, len(words) + 1)})
    options = pyarrow.csv.WriteOptions(delimiter="\t", quoting_style="none")
    pyarrow.csv.write_csv(table, path := tmp_path / "list.tsv", options)
    pa.set_cpu_count(threads)
    race(
        TITLE,
        "frequency list (pyarrow)",
        {
            "lexcount": partial(lexcount.count, path, format="counts", threads=threads),
            "reading": lambda: pyarrow.csv.read_csv(
                path, None, pyarrow.csv.ParseOptions(delimiter="\t")
            ),
        },
        agree=lambda counts, read: np.array_equal(counts.frequencies, read["count"]),
        work=path.stat().st_size / 1e6,
        target=0.8,
    )


@pytest.mark.parametrize("kind", ["Parquet", "Megatron"])
def test_token_ids(race, tmp_path, kind, threads):
    ids = (50_000 ** np.random.default_rng(0).random(1 << 25)).astype(np.uint16)
    starts = np.arange(0, len(ids) + 1, 1024)
    if kind == "Parquet":
        table = pa.table({"input_ids": pa.ListArray.from_arrays(starts, ids.astype(np.int32))})
        pq.write_table(table, path := tmp_path / "ids.parquet", 2048)
        pa.set_cpu_count(threads)
    else:
        ids.tofile(path := tmp_path / "ids.bin")
        rows = len(starts) - 1
        tables = np.full(rows, 1024, "<i4"), 2 * starts[:-1], np.arange(rows + 1)
        header = b"MMIDIDX\0\0" + struct.pack("<QBQQ", 1, 8, rows, rows + 1)
        path.with_suffix(".idx").write_bytes(header + b"".join(map(np.ndarray.tobytes, tables)))

    def read():
        return pq.read_table(path) if kind == "Parquet" else np.bincount(np.fromfile(path, "u2"))

    race(
        TITLE,
        f"{kind} ids ({'pyarrow' if kind == 'Parquet' else 'NumPy'})",
        {"lexcount": partial(lexcount.count, path, ids=True, threads=threads), "reading": read},
        agree=lambda counts, _: np.array_equal(counts.frequencies, np.bincount(ids)[counts.ids]),
        work=path.stat().st_size / 1e6,
        target=0.8,
    )
