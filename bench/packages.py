"""Text out of Debian's packages, which are downloaded and read but never installed."""

import gzip
import html
import re
import shutil
import struct
import subprocess
import tarfile
import tempfile
from pathlib import Path

from lexcount.machine import cache_folder
from reference import unavailable

FOLDER = cache_folder() / "corpora" / "packages"


def apt(*command, folder=None):
    if not shutil.which(command[0]):
        unavailable("the stock corpora need Debian's apt-get; name your own with --corpus")
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        unavailable(f"{' '.join(command)} failed (try apt-get update): {done.stderr.strip()}")
    return done.stdout


def versioned(name):
    """The package behind a name such as linux-source, which only points at the current series."""
    return re.search(rf"Depends: ({name}-\S+)", apt("apt-cache", "depends", name))[1]


def download(name):
    if not any(FOLDER.glob(f"{name}_*.deb")):
        FOLDER.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=FOLDER) as draft:
            apt("apt-get", "download", name, folder=draft)
            for file in Path(draft).glob("*.deb"):
                file.rename(FOLDER / file.name)
    return max(FOLDER.glob(f"{name}_*.deb"))


def archived(stream, pattern=""):
    """(path, open file) of each plain file in a tar stream whose path matches."""
    with tarfile.open(fileobj=stream, mode="r|*", bufsize=1 << 16) as archive:
        for member in archive:
            if member.isfile() and re.search(pattern, member.name):
                yield member.name, archive.extractfile(member)


def files(package, pattern):
    command = ["dpkg-deb", "--fsys-tarfile", download(package)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as unpacker:
        yield from archived(unpacker.stdout, pattern)


def from_html(page):
    page = re.sub(r"(?s)<(script|style|head)\b.*?</\1>", "", page)
    page = re.sub(
        r"</(?:p|h\d|li|td|th|div|dt|pre|title|desc)>|<br\b[^>]*>", "\n", " ".join(page.split())
    )
    return html.unescape(re.sub(r"<[^>]*>", "", page))


def from_roff(page):
    page = re.sub(r"""(?m)^[.']\\".*|^\.\w+ *""", "", page)
    return re.sub(r"\\[f*]?(?:\(..|\[[^]]*\])|\\f.|\\[&|^c]|\\(?=[- ])", "", page)


def from_catalogue(data):
    """The translations in a little-endian gettext .mo file."""
    count, _, table = struct.unpack_from("<3I", data, 8)
    spans = struct.iter_unpack("<2I", data[table : table + 8 * count])
    return b"\n".join(data[at : at + size] for size, at in spans).replace(b"\0", b"\n")


def texts(package, pattern=r"\.(html|page|mo|dz)$|/man/.*\.gz$|/fortunes/[^.]*$"):
    """The text of each matching file in a package, without its markup."""
    for name, file in files(package, pattern):
        data = file.read()
        if name.endswith((".gz", ".dz")):
            data = gzip.decompress(data)
        text = (from_catalogue(data) if name.endswith(".mo") else data).decode("utf-8", "ignore")
        if name.endswith((".html", ".page")):
            text = from_html(text)
        yield from_roff(text) if "/man/" in name else text
