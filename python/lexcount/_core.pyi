"""The compiled loops of lexcount."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum
from typing import Any, ClassVar, overload

import numpy as np
from numpy.typing import NDArray

_Bytes = bytes | bytearray | memoryview | NDArray[np.uint8]
_Ints = NDArray[np.int64]

# cpp/bind/order.cpp. Passages come as ranks, offsets and folds; cpp/order/*.hpp define the rest.
_Uints = NDArray[np.uint32]
_Doubles = NDArray[np.float64]

def add_gaps(
    ranks: _Uints,
    offsets: _Ints,
    folds: _Ints,
    keys: NDArray[np.uint64],
    shortest: int,
    first_rank: int,
    table: _Uints,
    /,
) -> None: ...
def fit_gaps(
    log_lower: _Doubles,
    log_upper: _Doubles,
    counts: _Doubles,
    offsets: _Ints,
    beta: float,
    with_influence: bool,
    /,
) -> tuple[_Doubles, _Doubles]:
    """A row of ln a and β for each run of groups, and each group's influence on its β."""

def sum_runs(counts: _Uints, values: _Doubles, offsets: _Ints, /) -> tuple[_Ints, _Doubles]:
    """For each row of `counts` and each run of columns: the sum, and the sum times `values`."""

def fit_gap_model(
    model: int,
    log_lower: _Doubles,
    log_upper: _Doubles,
    counts: _Doubles,
    lowest: float,
    highest: float,
    /,
) -> tuple[float, float, float, float, float, _Doubles]:
    """s, the shape, the three entries of their information, and each group's log-probability."""

def add_rank_series(
    ranks: _Uints,
    offsets: _Ints,
    folds: _Ints,
    shortest: int,
    first: int,
    last: int,
    sums: _Ints,
    /,
) -> None: ...
def find_letter(
    data: _Bytes, offsets: _Ints, form_data: _Bytes, form_offsets: _Ints, spaced: bool, /
) -> tuple[_Uints, _Uints]: ...
def add_letter_series(
    ranks: _Uints,
    offsets: _Ints,
    folds: _Ints,
    shortest: int,
    entries: _Uints,
    long_types: _Uints,
    sums: _Ints,
    /,
) -> None: ...
def measure_windows(
    ranks: _Uints, offsets: _Ints, folds: _Ints, windows: _Ints, /
) -> tuple[_Ints, _Doubles]:
    """Each passage's types, and the rows of its line sums."""

def draw_vocabularies(
    uses: _Ints, types: _Ints, lengths: _Ints, reach: _Ints, seed: int, /
) -> _Ints: ...

# cpp/bind/sources.cpp. A search gives -1 if it finds nothing, and each path ends in a NUL.
def translate_newlines(data: _Bytes, out: _Bytes, /) -> int:
    """The size of the translation in `out`, or -1 if `data` needs none."""

def find_line_start(data: _Bytes, start: int, /) -> int: ...
def whole_lines_size(data: _Bytes, /) -> int: ...

# cpp/bind/rows.cpp. Columns are as formats.rows.Column, and dialects as csv_header.Dialect.
ROW_SLACK: int

class ParsedRows:
    columns: list[tuple[Any, ...]]  # the first one's data is in `out`
    seen: list[bool]
    starts: _Ints
    bad: _Ints
    problem: str
    repaired: int

def scan_csv(
    data: _Bytes, dialect: tuple[str, bool, bool, bool], /
) -> tuple[int, int, int, int, int, int, int]: ...
def read_csv_rows(
    data: _Bytes,
    dialect: tuple[str, bool, bool, bool],
    width: int,
    wanted: Sequence[int],
    out: _Bytes,
    /,
) -> ParsedRows: ...

class JsonLayout(Enum):
    LINES = ...
    SEQUENCE = ...
    BEFORE_ARRAY = ...
    IN_ARRAY = ...
    BEFORE_OBJECT = ...
    IN_OBJECT = ...
    CLOSED = ...

class JsonRows(ParsedRows):
    parts_without_text: int
    member_names: int
    consumed: int
    layout: JsonLayout
    stopped: bool

def read_json_rows(
    data: _Bytes,
    layout: JsonLayout,
    last: bool,
    paths: Sequence[bytes],
    n_fields: int,
    bare_strings: bool,
    lenient: bool,
    max_rows: int | None,
    out: _Bytes,
    /,
) -> JsonRows: ...

class JsonSkipper:
    commas: int
    too_deep: bool
    def __init__(self, depth: int, /) -> None: ...
    def skip(self, part: _Bytes, /) -> int: ...

class Selected:
    in_place: int | None
    offsets: _Ints
    documents: _Ints
    rows: _Ints
    groups: _Ints
    labels: list[bytes]
    ids: tuple[NDArray[np.uint8], _Ints]
    without_text: int
    left_out: int
    bad_rows: int
    first_bad: tuple[int, int, int, bytes, int] | None  # row, column, flaw, value, condition

def test_condition(relation: str, value: bytes, quoted: bool, found: bytes, /) -> bool | None: ...
def select_rows(
    n_rows: int,
    n_fields: int,
    columns: Sequence[tuple[Any, ...]],
    where: Sequence[tuple[int, str, bytes, bool]],
    by: Sequence[int],
    id: int | None,
    excluded: _Ints,
    out: _Bytes,
    /,
) -> Selected: ...
def count_line_ends(data: _Bytes, /) -> int: ...
def find_gutenberg_hint(data: _Bytes, start: int, /) -> int: ...
def pack_strings(texts: Iterator[object], size: int, /) -> tuple[bytes, _Ints, list[object]]: ...
def repair_utf8(data: _Bytes, /) -> tuple[bytes, int]: ...

class HtmlText:
    def __init__(self, libxml2_functions: list[int], /) -> None: ...
    def feed(self, part: _Bytes, last: bool, /) -> bytes: ...

class XmlText:
    def __init__(self, entities: Callable[[str], str | None], /) -> None: ...
    def feed(self, part: _Bytes, last: bool, /) -> bytes: ...
    @property
    def unknown_entities(self) -> int: ...

class LineFormat:
    CONLLU: LineFormat
    VERTICAL: LineFormat
    PROSE: LineFormat

def scan_token_lines(
    data: _Bytes,
    format: LineFormat,
    columns: list[int],
    width: int,
    numbered: bool,
    spaced: bool,
    document_tag: str,
    /,
) -> tuple[list[tuple[NDArray[np.uint8], _Ints]], _Ints, _Ints, _Ints, _Ints]:
    """The fields of `TokenLines`."""

def find_invalid_utf8(data: _Bytes, /) -> int: ...
def file_statuses(paths: bytes, /) -> _Ints:
    """Each file's size, device and inode in turn."""

def read_small_files(paths: bytes, sizes: _Ints, out: _Bytes, /) -> None: ...
def screen_texts(
    data: _Bytes,
    sizes: _Ints,
    signatures: list[bytes],
    openings: list[bytes],
    gutenberg: bool,
    invalid_utf8: bool,
    raw: bool,
    /,
) -> tuple[_Ints, list[int], list[int]]:
    """The offsets of the texts, the files that need more care, and those that may be no text."""

# cpp/bind/stats.cpp. `k` and `types` are one spectrum, or matrices with one a row. A result has a
# row for each spectrum, size or replica, whose columns are the fields of the struct in cpp/stats.
_Floats = NDArray[np.float64]
_Minimum = tuple[_Floats, float, _Floats]  # the parameters, the sum of squares and JᵀJ
MOST_PASSAGES: int
WHOLE_FACTOR: int

def rarefy(k: _Floats, types: _Floats, units: float, drawn: _Floats, /) -> _Floats: ...
def fit_power_tails(k: _Floats, types: _Floats, xmin: float, fewest: float, /) -> _Floats: ...
def bootstrap_power_tail(
    k: _Floats, types: _Floats, xmin: float, fewest: float, seed: int, first: int, replicas: int, /
) -> _Floats: ...
def least_squares(
    residuals: Callable[[_Floats], _Floats], start: _Floats, low: _Floats, high: _Floats, /
) -> _Minimum | None: ...
def estimate_rank_laws(k: _Floats, types: _Floats, /) -> _Floats: ...
def fit_rank_lines(k: _Floats, types: _Floats, /) -> _Floats: ...
def bin_ranks(k: _Floats, types: _Floats, /) -> _Floats: ...
def match_power_law(
    k: _Floats, types: _Floats, finite: bool, /
) -> tuple[float, float, _Floats]: ...
def measure_ranks(k: _Floats, types: _Floats, ranks: _Floats, lines: bool, /) -> _Floats: ...
def simulate_power_law(
    alpha: float,
    support: float,
    n_tokens: float,
    ranks: _Floats,
    lines: bool,
    seed: int,
    first: int,
    replicas: int,
    /,
) -> _Floats: ...
def rank_bin_edges() -> _Floats: ...
def typical_ranked_sample(
    law: int, parameters: _Floats, n_tokens: float, /
) -> tuple[_Floats, _Floats]: ...
def fit_rank_law(
    law: int, tokens_by_bin: _Floats, start: _Floats, low: _Floats, high: _Floats, /
) -> tuple[_Minimum | None, _Floats]: ...
def tally_folds(
    ranks: NDArray[np.uint32],
    passages: NDArray[np.int64],
    blocks: NDArray[np.int64],
    folds: NDArray[np.int64],
    kept: NDArray[np.uint64],
    before: NDArray[np.uint32],
    first_single: int,
    counts: NDArray[np.int64],
    common_passages: NDArray[np.int64],
    rare: NDArray[np.uint16],
    by_fold: NDArray[np.int64],
    /,
) -> None: ...
def spectra_of_halves(
    counts: NDArray[np.int64],
    rare: NDArray[np.uint16],
    by_fold: NDArray[np.int64],
    runs: _Floats,
    /,
) -> tuple[_Floats, _Floats]: ...
def growth_of_halves(
    ranks: NDArray[np.uint32], orders: NDArray[np.int64], n: NDArray[np.int64], /
) -> _Floats: ...
def tally_diversity(
    ranks: NDArray[np.uint32],
    passages: NDArray[np.int64],
    blocks: NDArray[np.int64],
    folds: NDArray[np.int64],
    n_types: int,
    window: int,
    shortest: int,
    by_fold: NDArray[np.int64],
    /,
) -> None: ...

# cpp/bind/tokenizers.cpp
UNICODE_VERSION: str

class Cuts:
    NONE: Cuts
    IDS: Cuts
    WORDS: Cuts
    WHITESPACE: Cuts
    CHARACTERS: Cuts

class SplitRule:
    def __init__(
        self,
        contractions: int,
        line_aware: bool,
        slash_after_newline: bool,
        split_case: bool,
        marks_are_letters: bool,
        digits_first: bool,
        max_digits: int,
        nfc: bool,
        as_llama_cpp: bool,
        /,
    ) -> None: ...

class Tokenizer:
    def find_cut(self, data: _Bytes, start: int, /) -> int: ...

class WordTokenizer(Tokenizer):
    match: Callable[[str], str] | None
    def __init__(
        self, cuts: Cuts, keep_case: bool, turkic: bool = ..., icu_functions: list[int] = ..., /
    ) -> None: ...

class BpeTokenizer(Tokenizer):
    def __init__(
        self, compiled: _Bytes, rule: SplitRule, added: list[tuple[str, int]], /
    ) -> None: ...

def compile_vocabulary(
    data: _Bytes, offsets: _Ints, merges: _Ints | None, whole_first: bool, /
) -> tuple[bytes, _Ints, _Ints, _Ints]:
    """The image, and the fields of `CanonicalForm`."""

def word_forms(data: _Bytes, offsets: _Ints, keep_case: bool, /) -> list[str]: ...

class SafeCuts:
    def __init__(
        self, separators: bytes, not_after: bytes, not_before: bytes, also_after: bytes, /
    ) -> None: ...
    def find(self, data: _Bytes, start: int, /) -> int: ...

class PieceCache:
    def __init__(self, cuts: SafeCuts, drops_separators: bool, max_bytes: int, /) -> None: ...
    def tokenise(
        self,
        data: _Bytes,
        offsets: _Ints,
        resumes: bool,
        encode: Callable[[list[str]], tuple[NDArray[np.uint32], _Ints]],
        /,
    ) -> tuple[bytes, _Ints]:
        """The ids of all the strings as uint32, and how many precede each string."""

# cpp/bind/subwords.cpp; the headers in cpp/subword explain the arguments.
class Splitter: ...

class BertSplitter(Splitter):
    def __init__(self, cleans: bool, han: bool, strips_accents: bool, lowers: bool, /) -> None: ...

class SpaceMarker(Splitter):
    def __init__(
        self,
        as_sentencepiece: bool,
        prefix: int,
        drops_white_space: bool,
        trims_end: bool,
        collapses_spaces: bool,
        splits: bool,
        finds_added: bool,
        cuts_within_words: bool,
        character_map: _Bytes,
        added: list[tuple[str, int]],
        neighbours: _Bytes,
        /,
    ) -> None: ...

def compile_trie(data: _Bytes, offsets: _Ints, /) -> bytes: ...

class WordPieceTokenizer(Tokenizer):
    def __init__(
        self, words: Splitter, trie: _Bytes, prefix: str, unknown_id: int, longest_word: int, /
    ) -> None: ...

class UnigramTokenizer(Tokenizer):
    def __init__(
        self, words: Splitter, trie: _Bytes, scores: _Bytes, unknown_id: int, byte_ids: list[int], /
    ) -> None: ...
    def encode_with_running_sum(
        self, data: _Bytes, offsets: _Ints, sum: float | None, /
    ) -> tuple[NDArray[np.uint32], _Ints, float | None]:
        """The ids of all the strings, how many precede each string, and the last one's sum."""

class CharacterBpeTokenizer(Tokenizer):
    def __init__(
        self,
        words: Splitter,
        compiled: _Bytes,
        letters: _Bytes,
        unknown_id: int,
        byte_ids: list[int],
        fuses_unknown: bool,
        /,
    ) -> None: ...

# cpp/bind/counting.cpp. An empty name chooses the fastest kernel.
def limit_spare_pages(size: int, /) -> None: ...
def kernels() -> list[str]: ...

class RankCheck:
    def __init__(self, rows: _Ints, tokens: _Ints, tokens_in_rows: _Ints, /) -> None: ...
    def add(self, counts: _Ints, first_positions: _Ints, /) -> None: ...
    def finish(self) -> None: ...

class GrowingBytes:
    def append(self, more: _Bytes, /) -> None: ...
    def take(self) -> NDArray[np.uint8]: ...

def write_codes(codes: NDArray[np.uint32], block: NDArray[np.uint32], start: int, /) -> None: ...
def tally_codes(codes: NDArray[np.uint32], limit: int, /) -> tuple[_Ints, _Ints]: ...
def renumber_codes(codes: NDArray[np.uint32], new_codes: NDArray[np.uint32], /) -> None: ...

class TableLayout:
    rows: int
    counts: int
    first_positions: int
    offsets: int
    documents: int
    spellings: int
    size: int

class Merger:
    BINS: int
    def __init__(self, held: int, working: int, open_spill_file: Callable[[], int], /) -> None: ...
    def add_rows(
        self,
        groups: _Ints,
        part: int,
        data: _Bytes,
        offsets: _Ints,
        counts: _Ints,
        first_positions: _Ints,
        documents: _Ints | None,
        /,
    ) -> None: ...
    def add_parts(self, groups: _Ints, part: int, tokens: _Ints, /) -> None: ...
    def prune(self, min_count: int, top: int | None, /) -> None: ...
    def left_out(self) -> _Ints: ...
    def seal(self) -> None: ...
    def combine(self, bin: int, /) -> None: ...
    def lay_out(self, with_documents: bool, /) -> TableLayout: ...
    def write_to_memory(self, range: int, table: _Bytes, /) -> None: ...
    def write_to_file(self, range: int, descriptor: int, /) -> None: ...
    def range_alone(self, range: int, /) -> tuple[NDArray[np.uint8], TableLayout]: ...
    def ranges(self) -> int: ...
    def rows_by_group(self) -> _Ints: ...

class Counter:
    def __init__(
        self,
        kernel: str,
        tokenizer: Tokenizer,
        merger: Merger,
        cache_bytes: int,
        window_bytes: int,
        documents: bool,
        tokens: bool,
        may_keep_tokens: bool,
        /,
    ) -> None: ...
    def count(
        self,
        data: _Bytes,
        begins: _Ints,
        ends: _Ints,
        document_ends: _Ints | None,
        continues: bool,
        group: int,
        place: tuple[int, int],
        keep_tokens: bool,
        resumes: bool,
        /,
    ) -> tuple[int, NDArray[np.uint32], _Ints, _Ints, NDArray[np.uint8], NDArray[np.uint32], _Ints]:
        """The fields of `BatchResult`, in cpp/count/counter.hpp."""
    def count_groups(
        self,
        data: _Bytes,
        begins: _Ints,
        ends: _Ints,
        bounds: _Ints,
        groups: _Ints,
        place: tuple[int, int],
        /,
    ) -> _Ints:
        """The tokens of each group. Group i has the strings `bounds[i]:bounds[i + 1]`, whole."""
    def flush(self) -> None: ...

# cpp/bind/compare.cpp; cpp/compare/dealing.hpp explains them.
def count_stretches(
    tokens: NDArray[np.uint32],
    begins: _Ints,
    ends: _Ints,
    parts: _Ints,
    place_of_rank: NDArray[np.uint32],
    counters: NDArray[np.uint8],
    /,
) -> None: ...
def counts_by_part(
    counters: NDArray[np.uint8], places: NDArray[np.uint32], widths: NDArray[np.uint8], /
) -> _Ints: ...
def score_deals(
    counts: _Ints, shares: NDArray[np.float64], hands: NDArray[np.float32], /
) -> tuple[_Ints, _Ints]: ...

# cpp/bind/ngrams.cpp
def escape_invalid(data: _Bytes, offsets: _Ints, /) -> tuple[NDArray[np.uint8], _Ints]: ...

class NgramSpeller:
    def __init__(self, data: _Bytes, offsets: _Ints, separator: str, /) -> None: ...
    def spell(self, tokens: NDArray[np.uint32], n: int, /) -> tuple[NDArray[np.uint8], _Ints]:
        """(the n-grams' text, where each ends)."""

class NgramChunk:
    def __init__(
        self,
        tokens: NDArray[np.uint32],
        n: int,
        n_types: int,
        runs: list[_Ints],
        hash_bits: int,
        rounds: int,
        /,
    ) -> None: ...
    def blocks(self) -> int: ...
    def bins(self) -> int: ...
    def sort_blocks(self, round: int, first: int, last: int, /) -> None: ...
    def number(
        self,
        speller: NgramSpeller,
        firsts: NDArray[np.uint32],
        start: int,
        stop: int,
        next_code: int,
        /,
    ) -> tuple[NDArray[np.uint32], NDArray[np.uint8], NDArray[np.uint32]]:
        """(codes, the spellings of the new ones, their sizes)."""

class NgramTally:
    def __init__(self, merger: Merger, min_count: int, top: int | None, /) -> None: ...
    def count(
        self, chunk: NgramChunk, first: int, last: int, firsts: NDArray[np.uint32], /
    ) -> None: ...
    def take_document_types(self) -> _Ints: ...
    def flush(self) -> None: ...
    def left_out(self) -> _Ints: ...

# cpp/bind/corpus.cpp. Passage i is ranks[offsets[i]:offsets[i + 1]].
def hash_spellings(data: _Bytes, offsets: _Ints, /) -> NDArray[np.uint32]: ...

class StringIndex:
    def __init__(self, data: _Bytes, offsets: _Ints, /) -> None: ...
    def find(
        self, data: _Bytes, offsets: _Ints, first_row: int, rows: NDArray[np.uint32], /
    ) -> None: ...

def choose_slices(
    data: _Bytes, begins: _Ints, ends: _Ints, continues: bool, highest_key: int, /
) -> tuple[NDArray[np.uint8], NDArray[np.uint32]]: ...
def copy_ranges(
    source: _Bytes, starts: _Ints, sizes: _Ints, target: _Bytes, places: _Ints, /
) -> None: ...
def renumber_ranges(
    codes: NDArray[np.uint32],
    new_codes: NDArray[np.uint32],
    starts: _Ints,
    sizes: _Ints,
    target: NDArray[np.uint32],
    places: _Ints,
    /,
) -> None: ...
def content_keys(
    ranks: NDArray[np.uint32], offsets: _Ints, type_hashes: NDArray[np.uint32], /
) -> NDArray[np.uint64]: ...
def shuffle_within(
    ranks: NDArray[np.uint32], offsets: _Ints, keys: NDArray[np.uint64], /
) -> NDArray[np.uint32]: ...
def tally_passages(
    ranks: NDArray[np.uint32], offsets: _Ints, positions: _Ints, counts: _Ints, first: _Ints, /
) -> None: ...

# cpp/bind/strings.cpp
def list_bytes(data: _Bytes, offsets: _Ints, /) -> list[bytes]: ...
def list_names(data: _Bytes, offsets: _Ints, /) -> list[str]: ...
def join_strings(
    data: _Bytes, begins: _Ints, ends: _Ints, ending: bytes, /
) -> NDArray[np.uint8]: ...
def number_strings(texts: Iterable[str], /) -> tuple[NDArray[np.uint32], NDArray[np.uint8], _Ints]:
    """Each text's number, by first sight, and the data and offsets of the distinct ones."""

def find_string(data: _Bytes, offsets: _Ints, wanted: bytes, /) -> int: ...
def format_rows(
    columns: Sequence[tuple[_Bytes | None, _Ints]],
    frame: Sequence[str],
    rows: int,
    escape: Callable[[str], str],
    /,
) -> NDArray[np.uint8]:
    """Each row's cells between the parts of `frame`. Only unusual strings go through `escape`."""

# cpp/bind/samples.cpp. A set of folds has a bit for each.
_Sample = tuple[NDArray[np.uint32], _Ints, _Ints, int]  # ranks, offsets, fold edges, types
_BlockCounts = tuple[_Ints, _Ints, _Ints, _Ints, NDArray[np.float64]]

def count_token_blocks(
    sample: _Sample, longest: int, most_unseen: float, /
) -> list[_BlockCounts]: ...

class Speller:
    def __init__(self, data: _Bytes, offsets: _Ints, letters: bool, /) -> None: ...
    def learn(self, batch: _Sample, /) -> None: ...
    @property
    def alphabet(self) -> int: ...
    @property
    def overflowed(self) -> bool: ...

def count_spelled_blocks(
    sample: _Sample, speller: Speller, longest: int, most_unseen: float, /
) -> list[_BlockCounts]: ...
def sum_surprisals(
    sample: _Sample,
    longest: int,
    probe_step: int,
    probabilities: NDArray[np.float64],
    smoothings: NDArray[np.float64],
    n_ranks: int,
    /,
) -> tuple[NDArray[np.float64], _Ints, _Ints]:
    """(bits and uses by rank and fold, the row of `smoothings` chosen for each length or -1)."""

def count_links(
    sample: _Sample, span: int, /
) -> tuple[NDArray[np.uint32], _Ints, NDArray[np.uint16]]:
    """(the two ends of each link, its weight, the set of folds in which it occurs)."""

class SortedNgrams:
    PARTS: ClassVar[int]
    def __init__(self, n: int, alphabet: int, descriptor: int, /) -> None: ...
    def merge(self, part: int, /) -> None: ...
    def blocks(self, part: int, /) -> list[_BlockCounts]: ...

class SortedNgramWriter:
    def __init__(self, table: SortedNgrams, n_bytes: int, /) -> None: ...
    def write_blocks(self, batch: _Sample, speller: Speller | None, /) -> None: ...
    def write_contexts(self, batch: _Sample, positions: _Ints, probe_step: int, /) -> None: ...
    def write_pairs(self, batch: _Sample, span: int, /) -> None: ...
    def flush(self) -> None: ...

class SortedNgramReader:
    def __init__(self, table: SortedNgrams, part: int, /) -> None: ...
    @property
    def at_end(self) -> bool: ...
    def links(
        self, most: int, /
    ) -> tuple[tuple[NDArray[np.uint32], _Ints, NDArray[np.uint16]], NDArray[np.uint32]]:
        """(the next links, as `count_links` gives them; the next `most` neighbours)."""

class TableSurprisals:
    def __init__(
        self,
        table: SortedNgrams,
        probabilities: NDArray[np.float64],
        smoothings: NDArray[np.float64],
        n_ranks: int,
        /,
    ) -> None: ...
    def probe(self, part: int, /) -> None: ...
    def choose(self) -> None: ...
    def add(self, part: int, /) -> None: ...
    def take(self) -> tuple[NDArray[np.float64], _Ints, _Ints]: ...

class Graph:
    @overload
    def __init__(self, n_nodes: int, ends: NDArray[np.uint32], /) -> None: ...
    @overload
    def __init__(
        self,
        n_nodes: int,
        ends: NDArray[np.uint32],
        neighbours: NDArray[np.uint32],
        links_at_once: int,
        release: Callable[[], None],
        /,
    ) -> None: ...
    def degrees(self) -> _Ints: ...
    def neighbours_degrees(self) -> _Ints: ...
    def triangles(
        self, folds: NDArray[np.uint16], subgraphs: NDArray[np.uint16], least_degree: int, /
    ) -> tuple[_Ints, NDArray[np.float64]]:
        """(the triangles at each node, a row of `SubgraphSums` for each set of folds)."""
    def distances(self, sources: NDArray[np.uint32], /) -> tuple[_Ints, _Ints]:
        """For each source: (how many nodes it reaches, the sum of their distances)."""

# cpp/bind/generation.cpp
class LlamaSampler:
    def __init__(
        self, accept: int = ..., apply: int = ..., free: int = ..., handle: int = ..., /
    ) -> None: ...

class LlamaFilters:
    def __init__(self, *steps: LlamaSampler) -> None: ...

class Sampler:
    def __init__(
        self,
        temperature: float,
        top_k: int,
        top_p: float,
        min_p: float,
        xtc: float,
        window: int,
        penalties: LlamaSampler,
        filters: LlamaFilters,
        seed: int,
        banned: Sequence[int],
        prompt: Sequence[int],
        /,
    ) -> None: ...
    def candidates(self, logits: NDArray[np.float32], /) -> list[int]: ...
    def resume(self, drawn: Sequence[int], information: Sequence[float], /) -> None: ...
    def drawn(self) -> list[int]: ...
    def information(self) -> tuple[float, float, float, float]: ...

def draw_each(
    samplers: Sequence[Sampler], logits: NDArray[np.float32], threads: int = 1, /
) -> list[int]: ...

class DecodingKernels:
    name: str
    multiplies: bool
    attends: bool

def decoding_kernels() -> list[DecodingKernels]: ...

class Hook:
    declined_attention: bool
    def __init__(self, find_symbol: Callable[[str], int], kernels: DecodingKernels, /) -> None: ...
    def callback(self) -> tuple[int, int]: ...

class Scorer:
    def __init__(self, block_bytes: int, /) -> None: ...
    def score(
        self,
        data: _Bytes,
        begins: _Ints,
        ends: _Ints,
        document_ends: _Ints,
        resumes: bool,
        continues: bool,
        /,
    ) -> _Ints: ...
