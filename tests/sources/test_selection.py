"""Several fields, crossed groups and conditions: the same rows give the same in every format."""

import datetime
import decimal
import json
import operator
import pickle
import random

import lexcount
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from lexcount import InputError, UsageError, _core
from lexcount.sources import ReadOptions, plan, plan_texts, split
from reading import drain, find_cut, read, save

LEFT_OUT = "rows that do not match the conditions"
RELATIONS = {"=": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def in_memory(table, chunk_bytes=1 << 20, **options):
    return drain(plan_texts(table, ReadOptions(**options)).streams, chunk_bytes)


def readers(folder, rows, flat):
    """A function for each form that these rows can take, which reads them with some options."""
    import pandas
    import polars

    table = pa.Table.from_pylist(rows)
    pq.write_table(table, folder / "a.parquet", row_group_size=50)
    with pa.ipc.new_file(folder / "a.arrow", table.schema) as writer:
        writer.write_table(table)
    save(folder / "a.jsonl", lines(rows))
    save(folder / "backwards.jsonl", lines(dict(reversed(row.items())) for row in rows))
    save(folder / "a.json", json.dumps(rows, indent=1))
    save(folder / "by-id.json", json.dumps(dict(enumerate(rows))))
    columns = {name: {i: row[name] for i, row in enumerate(rows)} for name in rows[0]}
    save(folder / "columns.json", json.dumps(columns))
    if flat:
        polars.from_arrow(table).write_csv(folder / "a.csv")
        polars.from_arrow(table).write_csv(folder / "a.tsv", separator="\t")
    found = {p.name: lambda p=p, **o: read(p, 3000, **o) for p in folder.iterdir()}
    tables = [table, rows, pandas.DataFrame(rows), polars.from_arrow(table).lazy()]
    return found | {str(type(t)): lambda t=t, **o: in_memory(t, 3000, **o) for t in tables}


@pytest.mark.parametrize("seed", range(2))
def test_flat_rows_as_duckdb_selects_them(tmp_path, seed):
    import duckdb

    rng = random.Random(seed)
    words = ["red fox", 'a "b", c', "x\ny", "猫", "z"]
    values = {
        "lang": ["en", "fr", "én", "de en", None],
        "year": [9, 10, 1999, 2024, -3, None],
        "score": [0.1, 0.25, 1e-7, 12.5, -2.5, 1e21, None],
        "flag": [True, False, None],
    }
    rows = [
        {"title": rng.choice(words), **{k: rng.choice(v) for k, v in values.items()}}
        | {"text": f"{number} {rng.choice(words)}"}
        for number in range(200)
    ]
    database = duckdb.connect(config={"threads": 1})
    database.register("t", pa.Table.from_pylist(rows))
    forms = readers(tmp_path, rows, flat=True)
    for _ in range(8):
        fields = rng.sample(["text", "title"], rng.choice([1, 2]))
        by = rng.sample(["lang", "year", "flag"], rng.randrange(3))
        where, clauses, parameters = [], ["true"], []
        for name in rng.sample([*values], rng.randrange(3)):
            relation, value = rng.choice([*RELATIONS]), rng.choice(values[name][:-1])
            relation = rng.choice(["=", "!="]) if name == "flag" else relation
            where.append(f"{name}{relation}{value}")
            clauses.append(f"{name} {relation.replace('!=', 'is distinct from')} ?")
            parameters.append(value)
        label = " || ' / ' || ".join(f"coalesce({name}::text, '(none)')" for name in by) or "''"
        query = f"select [{', '.join(fields)}], {label} from t where {' and '.join(clauses)}"
        expected = database.execute(query, parameters).fetchall()
        for form, reader in forms.items():
            result = reader(field=fields, by=by, where=where)
            assert result.rows == [row for row, _ in expected], (form, where)
            assert result.labels == [label for _, label in expected if by], (form, by)
            assert result.tallies[LEFT_OUT] == len(rows) - len(expected)


def test_chats_by_role(tmp_path):
    rng = random.Random(0)

    def message(number):
        role = rng.choice(["user", "assistant", "system", None])
        return {"role": role, "content": rng.choice([f"m{number}"] * 5 + [None]), "n": number}

    rows = [
        {
            "title": f"t{i}",
            "messages": [*map(message, range(rng.randrange(5)))],
            "lang": "ab"[i % 2],
        }
        for i in range(120)
    ]

    def said(row, keep):
        return [m["content"] for m in row["messages"] if keep(m) and m["content"]]

    by_role = [
        (f"{row['lang']} / {role or '(none)'}", said(row, lambda m, r=role: m["role"] == r))
        for row in rows
        for role in dict.fromkeys(m["role"] for m in row["messages"] if m["content"])
    ]
    answers = [said(row, lambda m: m["role"] == "assistant" and m["n"] > 0) for row in rows]
    titled = [
        [row["title"], *kept]
        for row in rows
        if (kept := said(row, lambda m: m["role"] != "user"))
        or not (said(row, bool) or any(m["role"] == "user" for m in row["messages"]))
    ]
    with_system = [[r["title"]] for r in rows if any(m["role"] == "system" for m in r["messages"])]
    for form, reader in readers(tmp_path, rows, flat=False).items():
        result = reader(field="messages.content", by=["lang", "messages.role"])
        assert [*zip(result.labels, result.rows, strict=True)] == by_role, form
        where = ["messages.role=assistant", "messages.n>0"]
        assert reader(field="messages.content", where=where).rows == [*filter(None, answers)], form
        result = reader(field=["title", "messages.content"], where="messages.role!=user")
        assert result.rows == titled, form
        assert reader(field="title", where="messages.role=system").rows == with_system, form


def test_lists_within_lists(tmp_path):
    def paragraph(context, *asked):
        return {"context": context, "qas": [{"q": q, "hard": q.isupper()} for q in asked]}

    rows = [
        {"tags": ["x", "y"], "ps": [paragraph("c1", "A", "b"), paragraph("c2", "c")]},
        {"tags": [], "ps": [paragraph("c3", "D")]},
    ]
    for form, reader in readers(tmp_path, rows, flat=False).items():
        assert reader(field="ps.qas.q", where="ps.qas.hard=true").rows == [["A"], ["D"]], form
        assert reader(field="ps.context", where="ps.qas.hard=True").rows == [["c1"], ["c3"]], form
        assert reader(field="ps.qas.q", by="ps.context").texts == ["Ab", "c", "D"], form
        assert reader(field="ps.context", where="tags=y").texts == ["c1c2"], form
        assert reader(field="ps.context", where="tags!=y").texts == ["c3"], form
        assert reader(field="tags", where="tags!=x").texts == ["y"], form
        with pytest.raises(InputError, match="'tags' holds a list, not one value"):
            reader(field="ps.context", by="tags")


def test_numbers_compare_as_decimal_does():
    rng = random.Random(0)

    def number():
        digits = ["".join(rng.choices("0019", k=rng.choice([0, 1, 2, 25]))) for _ in "ab"]
        body = rng.choice([digits[0] + "0", f"{digits[0]}.{digits[1]}1", f"1{digits[0]}."])
        return rng.choice(["", "", "-", "+"]) + body + rng.choice(["", "", "e1", "E-2", "e+0"])

    for _ in range(5000):
        a, b, relation = number(), number(), rng.choice([*RELATIONS])
        expected = getattr(operator, RELATIONS[relation])(decimal.Decimal(a), decimal.Decimal(b))
        assert _core.test_condition(relation, b.encode(), False, a.encode()) == expected, (a, b)


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("v=7", "ab"),
        (' v == "007" ', "b"),
        ("v=", "cd"),
        ("v!=", "abef"),
        ("v>6.5", "abf"),
        ("v=9007199254740992", ""),
        ("v<'7'", "b"),
    ],
)
def test_spellings(tmp_path, where, kept):
    values = [7, "007", None, "", "NA", 9007199254740993]
    rows = [{"text": text, "v": value} for text, value in zip("abcdef", values, strict=True)]
    assert read(save(tmp_path / "a.jsonl", lines(rows)), where=where).texts == [*kept]


@pytest.mark.parametrize(
    "where", ["", "lang", "=en", "n=>1", "n<>1", "n>", "a=1 and b=2", "a=1,b=2", "a=~x", 5]
)
def test_malformed_conditions(where):
    with pytest.raises(UsageError):
        ReadOptions(where=where)


def test_a_number_is_never_ordered_against_text(tmp_path):
    path = save(tmp_path / "a.csv", 'text,score,kind\na,2,x\nb,"1,5",y\n')
    with pytest.raises(InputError, match=r"line 3: 'score' holds '1,5'.*like 1500\.25"):
        read(path, where="score>1")
    dated = save(tmp_path / "b.csv", "text,date\na,2019-12-31\nb,2020-01-01\n")
    with pytest.raises(InputError, match='write date>="2020"'):
        read(dated, where="date>=2020")
    assert read(dated, where='date>="2020"').texts == ["b"]
    assert read(path, where=["score>1", "kind=x"]).texts == ["a"]
    assert read(path, where="score>1", errors="replace").tallies == {"bad rows skipped": 1}


@pytest.mark.parametrize("zone", [None, "Europe/Paris"])
def test_moments(zone):
    import pyarrow.compute as pc

    moments = pa.array([datetime.datetime(2024, 1, 2, hour) for hour in (0, 9, 15)])
    table = pa.table(
        {"text": [*"abc"], "at": pc.assume_timezone(moments, zone) if zone else moments}
    )
    assert in_memory(table, where="at<=2024-01-02").texts == ["a"]
    assert in_memory(table, where="at>2024-01-02T09:00").texts == ["c"]
    with pytest.raises(InputError, match="write it as 2024-01-31"):
        in_memory(table, where="at>January")


def test_a_row_that_is_left_out_may_hold_anything(tmp_path):
    rows = [{"kind": "note", "text": "a"}, {"kind": "count", "text": 5}]
    assert read(save(tmp_path / "a.jsonl", lines(rows)), where="kind=note").texts == ["a"]


@pytest.mark.parametrize("option", ["field", "by", "where"])
def test_a_field_that_no_row_has(tmp_path, option):
    asked = {"field": ["text", "lnag"], "by": ["lang", "lnag"], "where": "lnag!=en"}[option]
    for reader in readers(tmp_path, [{"text": "a", "lang": "en"}] * 3, flat=True).values():
        with pytest.raises(InputError, match=f"no row has the field 'lnag'.*lang.*`{option}`"):
            reader(**{option: asked})


@pytest.mark.parametrize("order", [1, -1])
def test_a_field_that_only_some_files_have(tmp_path, order):
    pq.write_table(pa.table({"body": ["c"]}), tmp_path / "c.parquet")
    paths = [
        save(tmp_path / "a.jsonl", lines([{"text": "a", "lang": "en"}])),
        save(tmp_path / "b.csv", "text\nb\n"),
        tmp_path / "c.parquet",
    ][::order]
    result = read(paths, field=["text", "body"], by="lang")
    assert (result.texts, result.labels) == ([*"abc"][::order], ["en", "(none)", "(none)"][::order])
    with pytest.raises(InputError, match="no row has the field 'text'"):
        read(paths, by="lang")
    with pytest.raises(InputError, match="no row has the field 'lnag'"):
        read(paths, field=["text", "body"], where="lnag=en")


def test_no_two_groups_have_one_name(tmp_path):
    pairs = [
        ("a / b", "c"),
        ("a", "b / c"),
        ("a /", "b"),
        ("a", "/ b"),
        ('"a / b"', "c"),
        ("ab", ""),
    ]
    path = save(tmp_path / "a.jsonl", lines({"text": "t", "x": x, "y": y} for x, y in pairs))
    assert len(set(read(path, by=["x", "y"]).labels)) == len(pairs)


def test_partitions_and_metadata_cross_with_rows(tmp_path):
    for lang, month in [("en", "09"), ("en", "10"), ("fr%2FCA", "10")]:
        rows = [{"text": f"{lang[:2]}{month}{kind}", "kind": kind} for kind in "xy"]
        save(tmp_path / f"data/lang={lang}/month={month}/{lang[:2]}.jsonl", lines(rows))
    save(tmp_path / "data/lang=de/month=01/de.jsonl", "never opened")
    table = save(tmp_path / "files.csv", "file,Era\nen.jsonl,old\nfr.jsonl,new\nde.jsonl,old\n")
    options = {"metadata": table, "by": ["kind", "lang", "era"], "where": ["month>9", "kind=y"]}
    planned = plan(tmp_path / "data", ReadOptions(**options))
    result = drain(pickle.loads(pickle.dumps(split(planned.streams, 20))))
    assert (result.texts, result.labels) == (
        ["en10y", "fr10y"],
        ["y / en / old", "y / fr/CA / new"],
    )
    result = read(tmp_path / "data", metadata=table, where="era=new", by=["file", "kind"])
    assert result.labels[0] == f"{tmp_path}/data/lang=fr%2FCA/month=10/fr.jsonl / x"


def test_text_files_have_only_their_own_fields(tmp_path):
    for year in (1999, 2001):
        save(tmp_path / f"books/year={year}/a.txt", str(year))
        save(tmp_path / f"books/year={year}/wide.txt", "wide".encode("utf-16"))
    result = read(tmp_path / "books", where="year>=2000", by="year")
    assert (result.texts, result.labels) == (["2001", "wide"], ["2001"] * 2)
    with pytest.raises(UsageError, match="no field 'lang'"):
        read(tmp_path / "books", where="lang=en")


def test_rows_keep_their_numbers_and_ids(tmp_path):
    rows = [{"id": 7, "text": "a"}, {"text": None}, {"id": "x", "text": "no"}, {"text": "b"}]
    path = save(tmp_path / "a.jsonl", "{bad\n\n" + lines(rows))
    options = ReadOptions(errors="replace", where="text!=no", id_field="id")
    (batch,) = [job() for job in plan(path, options).streams[0].jobs(find_cut, 1 << 20)]
    assert (batch.n_rows, batch.rows.tolist(), batch.ids.to_list()) == (5, [1, 4], [b"7", b""])
    (batch,) = [job() for job in plan_texts(["a", None, "b"]).streams[0].jobs(find_cut, 1 << 20)]
    assert (batch.n_rows, batch.rows.tolist()) == (3, [0, 2])


@pytest.mark.parametrize("source", ["partitions", "metadata"])
@pytest.mark.parametrize("n_more", [0, 250], ids=["few files", "many"])
@pytest.mark.parametrize("step", [1, -1], ids=["forwards", "backwards"])
def test_a_field_of_some_files_and_of_the_rows_of_others(tmp_path, source, n_more, step):
    def row(**fields):
        return json.dumps(fields) + "\n"

    own = "lang={}/" if source == "partitions" else ""
    files = {
        own.format("en") + "book.txt": "one two three",
        own.format("de") + "rows.jsonl": row(text="eins zwei"),
        "mixed.jsonl": row(text="un", lang="fr") + row(text="four", lang="en") + row(text="x"),
    } | {own.format("it") + f"{n}.txt": "uno" for n in range(n_more)}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    options, expected = {}, {"en": 4, "de": 2, "fr": 1, "(none)": 1} | {"it": n_more}
    if source == "metadata":
        listed = ["file,lang", "book.txt,en", "rows.jsonl,de"]
        listed += [f"{n}.txt,it" for n in range(n_more)]
        (table := tmp_path / "files.csv").write_text("\n".join(listed))
        (tmp_path / "unlisted.txt").write_text("y")
        (tmp_path / "without.jsonl").write_text(row(text="z"))
        files |= {"unlisted.txt": "", "without.jsonl": ""}
        options, expected = {"metadata": table}, expected | {"(none)": 3}
    paths = [tmp_path / name for name in files][::step]
    for more in {}, {"documents": True}, {"checkpoint": tmp_path / "kept"}:
        groups = lexcount.count(paths, by="lang", **options, **more)
        found = {label: counts.n_tokens for label, counts in groups.items()}
        assert found == {label: n for label, n in expected.items() if n}
    assert lexcount.count(paths, where="lang=en", **options).n_tokens == 4
