"""Word counts of a zip or tar, against Python's own library merely reading its members."""

import io
import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice

import corpora
import lexcount
import pytest
from lexcount.output import replacing

FOLDER = corpora.FOLDER / "archives"
TEXT_BYTES = 48_000_000
MEMBER_BYTES = {"books": 500_000, "articles": 3000}


def members(shape):
    size = MEMBER_BYTES[shape]
    texts = (
        block[start : start + size].encode()
        for name in ("gcide", "linux-doc")
        for block in corpora.load(name).blocks()
        for start in range(0, len(block), size)
    )
    for number, text in enumerate(islice(texts, TEXT_BYTES // size)):
        yield f"{number // 1000:03}/{number:06}.txt", b"Text " + text  # so that none is markup


def prepared(case):
    path, (shape, _, kind) = FOLDER / case, case.partition(".")
    if path.exists():
        return path
    FOLDER.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        if kind == "zip":
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
                for name, text in members(shape):
                    archive.writestr(name, text)
            return path
        settings = {"mode": "w:gz", "compresslevel": 3} if kind == "tar.gz" else {"mode": "w"}
        with tarfile.open(fileobj=file, **settings) as archive:
            for name, text in members(shape):
                info = tarfile.TarInfo(name)
                info.size = len(text)
                archive.addfile(info, io.BytesIO(text))
    return path


def read_only(path, threads):
    """The bytes of all members. Those of a zip can be inflated side by side."""
    if path.suffix != ".zip":
        with tarfile.open(path) as archive:
            return sum(len(archive.extractfile(member).read()) for member in archive)
    with zipfile.ZipFile(path) as archive, ThreadPoolExecutor(threads) as pool:
        shares = [archive.infolist()[first::threads] for first in range(threads)]
        return sum(pool.map(lambda share: sum(map(len, map(archive.read, share))), shares))


def texts_only(path, threads):
    """lexcount's reading without its counting."""
    find_cut = lexcount.load_tokenizer("words").find_cut

    def drain(stream):
        return sum(len(job().data) for job in stream.jobs(find_cut, 1 << 20))

    with ThreadPoolExecutor(threads) as pool:
        return sum(pool.map(drain, lexcount.sources.plan(path).streams))


@pytest.mark.parametrize("kind", ["zip", "tar.gz", "tar"])
@pytest.mark.parametrize("shape", MEMBER_BYTES)
def test_archives(race, shape, kind, threads):
    path = prepared(f"{shape}.{kind}")
    size = read_only(path, threads)
    library = {"zipfile or tarfile": partial(read_only, path, threads)}
    if kind == "zip":
        library["zipfile, one thread"] = partial(read_only, path, 1)
    race(
        "Archives, word counts",
        path.name,
        {"lexcount": lambda: lexcount.count(path, threads=threads, raw=True).n_bytes, **library},
        listed={"lexcount's reading": lambda: texts_only(path, threads) and None},
        work=size / 1e6,
        target=0.8,
    )
