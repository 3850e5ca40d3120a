"""Word counts by polars, DuckDB and ClickHouse, by lexcount's rule, as an Arrow table (word, n).

All first count space-separated pieces, and normalise and split only the distinct ones. That is
1.3 to 2.3 times as fast as running the pattern over every line. The few distinct pieces that have
a ligature, an invisible character or the like are left to the tests' Python twin of the rule.
"""

from collections import Counter

import duckdb
import lexcount
import oracles
import polars as pl
import regex

WORD = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:(?:'|[\x{200c}\x{200d}]+)[\p{L}\p{M}\p{N}]+)*"
_FOLDED = [
    chr(code)
    for code in (*range(0x80, 0x3200), *range(0xFB00, 0x10000), *range(0xE0000, 0xE0200))
    if oracles.plain_spelling(chr(code)) != chr(code) and chr(code) not in "‘’”\xad"
]
UNUSUAL = (
    f'[{"".join(_FOLDED)}ʻʼİ\u0307]|[lL][·\u0387][lL]|[\u0591-\u05f2]["”]|\u202f[\u1820-\u18aa]'
)
UNSPACED = regex.compile(
    r"[\p{Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
)

QUERY = r"""
WITH lines AS (
    FROM read_csv($path, columns = {'line': 'VARCHAR'}, delim = E'\x1f', quote = '', escape = '',
                  header = false, auto_detect = false, strict_mode = false, buffer_size = 4000000)
), pieces AS MATERIALIZED (
    SELECT piece, count(*) AS n
    FROM (SELECT unnest(string_split(line, ' ')) AS piece FROM lines) GROUP BY piece
), normalised AS (
    SELECT lower(nfc_normalize(translate(piece, '’‘' || chr(173), chr(39) || chr(39)))) AS s, n
    FROM pieces WHERE NOT regexp_matches(piece, $unusual)
)
SELECT word, sum(n)::BIGINT AS n, false AS unusual
FROM (SELECT unnest(regexp_extract_all(s, $word)) AS word, n FROM normalised) GROUP BY word
UNION ALL SELECT piece, n, true FROM pieces WHERE regexp_matches(piece, $unusual)
"""


# Pieces in ASCII are spared the functions of ICU, and the pattern with Unicode classes.
CLICKHOUSE_QUERY = r"""
SELECT word, toInt64(sum(n)) AS n, toBool(unusual) AS unusual FROM (
    SELECT n, length(piece) = lengthUTF8(piece) AS is_ascii,
           NOT is_ascii AND match(piece, {unusual:String}) AS unusual,
           arrayJoin(multiIf(
               is_ascii, extractAll(lower(piece), '[a-z0-9]+(?:\'[a-z0-9]+)*'),
               unusual, [piece],
               extractAll(lowerUTF8(normalizeUTF8NFC(
                   replaceAll(replaceAll(replaceAll(piece, '’', '\''), '‘', '\''), '\xC2\xAD', '')
               )), {word:String})
           )) AS word
    FROM (
        SELECT arrayJoin(splitByChar(' ', line)) AS piece, count() AS n
        FROM file({path:String}, LineAsString) GROUP BY piece
    )
) GROUP BY word, unusual
"""


def finished(table):
    """From (word, n, unusual), where an unusual row still has a whole piece for its word."""
    pieces, words = table.filter(table["unusual"]), Counter()
    if not len(pieces):
        return table.select(["word", "n"])
    for piece, n in zip(pieces["word"].to_pylist(), pieces["n"].to_pylist(), strict=True):
        for word in oracles.words(piece):
            words[word] += n
    usual = pl.from_arrow(table).filter(~pl.col("unusual")).drop("unusual")
    more = pl.DataFrame({"word": [*words], "n": [*words.values()]}, usual.schema)
    return pl.concat([usual, more]).group_by("word").sum().to_arrow()


def with_duckdb(path, threads):
    connection = duckdb.connect(config={"threads": threads, "preserve_insertion_order": False})
    connection.execute("SET enable_progress_bar = false")
    parameters = {"path": str(path), "word": WORD, "unusual": UNUSUAL}
    return lambda: finished(connection.sql(QUERY, params=parameters).to_arrow_table())


def with_clickhouse(path, threads):
    import chdb.session

    session = chdb.session.Session()
    session.query(f"SET max_threads = {threads}, prefer_column_name_to_alias = 1")
    session.query("SELECT 1", "ArrowTable")  # for the modules that this imports
    given = {"path": str(path), "word": WORD, "unusual": UNUSUAL}
    escaped = {name: value.replace("\\", "\\\\") for name, value in given.items()}
    return lambda: finished(session.query(CLICKHOUSE_QUERY, "ArrowTable", params=escaped))


def with_polars(path):
    normalised = (
        pl.col("word")
        .str.replace_many(["’", "‘", "\xad"], ["'", "'", ""])
        .str.normalize("NFC")
        .str.to_lowercase()
    )
    query = (
        pl.scan_lines(path, name="word", glob=False)
        .select(pl.col("word").str.split(" ").explode())
        .group_by("word")
        .len("n")
        .with_columns(unusual=pl.col("word").str.contains(UNUSUAL))
        .with_columns(
            pl.when("unusual")
            .then(pl.concat_list("word"))
            .otherwise(normalised.str.extract_all(WORD))
        )
        .explode("word")
        .drop_nulls()
        .group_by("word", "unusual")
        .agg(pl.col("n").cast(pl.Int64).sum())
    )
    return lambda: finished(query.collect(engine="streaming").to_arrow())


def same_words(counts, table):
    """The peers have no dictionaries, so we split their runs of unspaced scripts for them."""
    theirs = Counter(dict(zip(table["word"].to_pylist(), table["n"].to_pylist(), strict=True)))
    runs = [f"{run} " * theirs.pop(run) for run in list(filter(UNSPACED.search, theirs))]
    theirs.update(dict(lexcount.count_texts(runs).most_common()) if runs else {})
    theirs.subtract(dict(counts.most_common()))
    # DuckDB lower-cases letter by letter: it has no final sigma, and drops the dot of İ.
    folded = Counter()
    for word, surplus in theirs.items():
        if surplus:
            folded[word.replace("ς", "σ").replace("i\u0307", "i")] += surplus
    assert {word: surplus for word, surplus in folded.items() if surplus} == {}
