"""Word counts by polars and DuckDB, by lexcount's rule. Both return an Arrow table (word, n).

Both first count space-separated pieces, and normalise and split only the distinct ones. That is
1.3 to 2.3 times as fast as running the pattern over every line.
"""

import duckdb
import polars as pl

WORD = r"[\p{L}\p{M}\p{N}]+(?:['\x{200c}\x{200d}][\p{L}\p{M}\p{N}]+)*"

QUERY = r"""
WITH lines AS (
    FROM read_csv($path, columns = {'line': 'VARCHAR'}, delim = E'\x1f', quote = '', escape = '',
                  header = false, auto_detect = false, strict_mode = false, buffer_size = 4000000)
), pieces AS (
    SELECT piece, count(*) AS n
    FROM (SELECT unnest(string_split(line, ' ')) AS piece FROM lines) GROUP BY piece
), normalised AS (
    SELECT lower(nfc_normalize(replace(replace(piece, chr(8217), chr(39)), chr(173), ''))) AS s, n
    FROM pieces
)
SELECT word, sum(n)::BIGINT AS n
FROM (SELECT unnest(regexp_extract_all(s, $word)) AS word, n FROM normalised) GROUP BY word
"""


def with_duckdb(path, threads):
    connection = duckdb.connect(config={"threads": threads, "preserve_insertion_order": False})
    connection.execute("SET enable_progress_bar = false")
    parameters = {"path": str(path), "word": WORD}
    return lambda: connection.sql(QUERY, params=parameters).to_arrow_table()


def with_polars(path):
    normalised = (
        pl.col("word")
        .str.replace_many(["\u2019", "\xad"], ["'", ""])
        .str.normalize("NFC")
        .str.to_lowercase()
    )
    query = (
        pl.scan_lines(path, name="word", glob=False)
        .select(pl.col("word").str.split(" ").explode())
        .group_by("word")
        .len("n")
        .with_columns(normalised.str.extract_all(WORD))
        .explode("word")
        .drop_nulls()
        .group_by("word")
        .agg(pl.col("n").cast(pl.Int64).sum())
    )
    return lambda: query.collect(engine="streaming").to_arrow()
