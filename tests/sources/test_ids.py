import gzip

import numpy as np
import pyarrow as pa
import pytest
from lexcount import InputError, LexcountError, UsageError, count_ids
from lexcount.sources.formats.ids import id_blocks
from reading import save

IDS = np.random.default_rng(0).integers(0, 60_000, 30_000)
IDS[0] = 0x8B1F  # as uint16, the signature of gzip


def gather(ids, dtype=None):
    blocks = [block.ravel() for block, _ in id_blocks(ids, dtype, block_ids=1000)]
    assert all(b.dtype == np.uint32 and b.flags.c_contiguous and len(b) <= 1000 for b in blocks)
    return [number for block in blocks for number in block.tolist()]


def test_arrays_and_sequences():
    rows = IDS.reshape(-1, 10)
    ragged = [part.tolist() for part in np.split(IDS, [0, 5, 5, 7000])]
    arrays = [IDS, IDS.astype(">u2"), np.repeat(IDS, 2)[::2], rows, np.asfortranarray(rows)]
    for ids in (*arrays, IDS.tolist(), iter(IDS), ragged, pa.array(IDS), pa.array(ragged)):
        assert gather(ids) == IDS.tolist()
    assert gather([]) == gather(np.array([])) == []
    assert gather([2**32 - 1]) == [2**32 - 1]


def test_documents(tmp_path):
    np.save(path := tmp_path / "a.npy", IDS)
    cases = [
        (IDS, [30_000]),
        (IDS.reshape(3, 2, -1), [5000] * 6),
        ([[1], [], path], [1, 0, 30_000]),
    ]
    for ids, lengths in cases:
        assert count_ids(ids, documents=True).document_tokens.tolist() == lengths
    counts = count_ids(path)
    assert np.array_equal(counts.frequencies, np.bincount(IDS)[counts.ids])


@pytest.mark.parametrize("dtype", ["uint16", ">i4", "int64"])
def test_files(tmp_path, dtype):
    ids = IDS.astype(dtype)
    np.save(tmp_path / "a.npy", ids.reshape(-1, 100))
    ids.tofile(tmp_path / "b.bin")
    save(tmp_path / "c.bin.gz", gzip.compress(ids.tobytes()))
    assert gather(tmp_path / "a.npy") == gather([tmp_path / "b.bin"], dtype) == IDS.tolist()
    assert gather(f"{tmp_path}/*", dtype) == IDS.tolist() * 3


def test_the_header_of_llm_c_is_not_counted(tmp_path):
    header = np.array([20240520, 1, len(IDS)] + [0] * 253, "<i4").tobytes()
    assert gather(save(tmp_path / "a.bin", header + IDS.astype("<u2").tobytes())) == IDS.tolist()


@pytest.mark.parametrize(
    "ids", [[1, -100], [2**32], [2**70], [1.5], [True], [1, None], [1, [2]], 5, b"ab"]
)
def test_not_ids(ids):
    with pytest.raises(LexcountError, match="token id"):
        gather(ids)


def test_bad_files(tmp_path):
    with pytest.raises(UsageError, match="dtype='uint16'"):
        gather(save(tmp_path / "a.bin", b"abc"))
    with pytest.raises(InputError, match="truncated or of another type"):
        gather(tmp_path / "a.bin", "uint16")
    np.save(path := tmp_path / "a.npy", IDS)
    data = path.read_bytes()
    for damaged, message in [(data[:-8], "header says 30,000"), (data[:20], "not a readable")]:
        with pytest.raises(InputError, match=message):
            gather(save(path, damaged))
    np.save(path, np.array([{}], object))
    with pytest.raises(InputError, match="must be integers"):
        gather(path)
