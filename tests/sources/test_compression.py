import bz2
import gzip
import lzma
import random
import shutil
import subprocess

import pyarrow as pa
import pytest
from lexcount import InputError
from lexcount.sources import plan
from reading import find_cut, read, save

TEXT = " ".join(map(str, random.Random(0).choices(range(10_000), k=20_000)))
PACKERS = {
    "gz": gzip.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    "xz": lzma.compress,
    "bz2": bz2.compress,
}
each_packer = pytest.mark.parametrize("suffix", PACKERS)


@pytest.mark.parametrize(
    ("command", "suffix"),
    [
        ("gzip -9", "gz"),
        ("gzip --rsyncable", "gz"),
        ("zstd --long=31", "zst"),
        ("zstd -19 --no-check", "zst"),
        ("pzstd -p2", "zst"),
        ("xz -T2 --block-size=10000 --check=sha256", "xz"),
        ("xz --format=lzma -1", "lzma"),
        ("bzip2 -1", "bz2"),
    ],
)
def test_the_standard_tools(tmp_path, command, suffix):
    if not shutil.which(command.split()[0]):
        pytest.skip(f"{command.split()[0]} is not installed")
    run = subprocess.run(
        [*command.split(), "-c"], input=TEXT.encode(), capture_output=True, check=True
    )
    assert read(save(tmp_path / f"a.{suffix}", run.stdout), 5000).texts == [TEXT]


@each_packer
def test_all_members_are_read_whatever_the_name(tmp_path, suffix):
    members = [PACKERS[suffix](part.encode()) for part in (TEXT, "", "end")]
    for name in (f"a.{suffix}", "a.txt"):
        path = save(tmp_path / name, b"".join(members) + bytes(8))
        result = read(path, 3000)
        assert (result.texts, result.file_bytes) == ([TEXT + "end"], path.stat().st_size)


@each_packer
@pytest.mark.parametrize("errors", ["strict", "replace"])
def test_damage_is_an_error_even_in_a_folder(tmp_path, suffix, errors):
    save(tmp_path / "good.txt", "words")
    data = PACKERS[suffix](TEXT.encode())
    cases = [data[:size] for size in (0, 1, 3, 12, len(data) // 2, len(data) - 1)]
    cases += [data + data[:2], data + data[:-3], data + b"junk" + data[4:], b"XX" + data[2:]]
    cases += [data[:40] + bytes(100) + data[140:]] * (suffix != "zst")  # which has no checksum here
    for damaged in cases:
        save(tmp_path / f"shard.{suffix}", damaged)
        with pytest.raises(InputError, match=f"shard.{suffix}: .*(truncated|corrupt)"):
            read(tmp_path, errors=errors)


def test_text_that_kept_its_compressed_name(tmp_path):
    assert read(save(tmp_path / "a.txt.gz", TEXT)).texts == [TEXT]


@each_packer
def test_a_bomb_is_read_in_bounded_pieces(tmp_path, suffix):
    (stream,) = plan(save(tmp_path / "a", PACKERS[suffix](b"a b " * 100_000) * 50)).streams
    assert max(len(job().data) for job in stream.jobs(find_cut, 50_000)) < 51_000
