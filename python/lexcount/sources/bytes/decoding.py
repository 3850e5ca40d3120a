"""From other encodings, and from damaged UTF-8, to UTF-8."""

import codecs
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

from lexcount import _core
from lexcount.sources.file import File

REPLACED = "invalid characters replaced"


def repair(data: memoryview, tallies: Counter[str]) -> memoryview:
    """`data` with U+FFFD for whatever is not UTF-8."""
    if _core.find_invalid_utf8(data) < 0:
        return data
    repaired, replaced = _core.repair_utf8(data)
    tallies[REPLACED] += replaced
    return memoryview(repaired)


def transcode(
    blocks: Iterable[bytes], encoding: str, file: File, offset: int, tallies: Counter[str]
) -> Iterator[bytes]:
    """Non-empty blocks, the first of them at `offset` in the file, as UTF-8."""
    make_decoder = codecs.getincrementaldecoder(encoding)
    decoder = make_decoder(file.options.codec_errors)
    for block in chain(blocks, [b""]):
        state = decoder.getstate()
        offset += len(block)
        try:
            text = decoder.decode(block, final=not block)
            encoded = text.encode("utf-8", file.options.codec_errors)
        except UnicodeDecodeError as error:
            raise file.undecodable(encoding, offset - len(error.object) + error.start) from None
        except UnicodeError as error:
            raise file.error(f"not valid {encoding.upper()}: {error}") from None
        if file.options.replaces and "\ufffd" in text:
            # Only the difference tells new replacement characters from the text's own.
            dropper = make_decoder("ignore")
            dropper.setstate(state)
            tallies[REPLACED] += len(text) - len(dropper.decode(block, final=not block))
        yield encoded
