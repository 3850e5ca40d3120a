"""CoNLL-U and vertical files, with the conllu package as an independent reader."""

import random

import conllu
import lexcount
import oracles
import pytest
from lexcount import InputError
from reading import read, save


def line(number, form, lemma="_", upos="X"):
    return f"{number}\t{form}\t{lemma}\t{upos}\t_\t_\t_\t_\t_\t_\n"


TREEBANK = (
    "# newdoc id = first\n# meta::genre = tale\n# text = Foxes du\n"
    + line(1, "Foxes", "fox", "NOUN")
    + line("2-3", "du")
    + line(2, "de", "de", "ADP")
    + line(3, "le", "le", "DET")
    + line("3.1", "unsaid")
    + "\n# text = #owls\n"
    + line(1, "#owls", "owl", "NOUN")
    + "\n# newdoc id = second\n# meta::genre = news\n"
    + line(1, "ran", "run", "VERB")
    + "\n"
)
VERTICAL = (
    '<corpus>\n<doc id="first" genre="tale &amp; verse">\n<s>\nFoxes\tNN\tfox\n<g/>\n'
    "&amp;\tCC\t&amp;\n<\tSYM\t<unknown>\n</s>\n<s>\n<name>\nOwls\tNN\towl\n</name>\n</s>\n</doc>\n"
    "<doc id='second' genre=news>\n<s>\nran\tVB\trun\n</s>\n</doc>\n</corpus>\n"
)


@pytest.mark.parametrize("name", ["a.conllu", "a.txt", "a.conll"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_each_word_form_counts_once(tmp_path, name, ending):
    path = save(tmp_path / name, "\ufeff" + TREEBANK.replace("\n", ending).rstrip())
    assert read(path).texts == ["Foxes de le\n#owls\n", "ran\n"]
    assert read(path, format="text").texts[0].startswith("# newdoc")


def test_other_columns_and_the_fields_of_documents(tmp_path):
    path = save(tmp_path / "a.conllu", TREEBANK)
    for field in ("lemma", "LEMMA", "3"):
        assert read(path, field=field).texts == ["fox de le\nowl\n", "run\n"]
    assert read(path, by="genre").labels == ["tale", "news"]
    assert read(path, where="id=second").texts == ["ran\n"]
    assert read(path, field="lemma", where=["upos=NOUN", "genre=tale"]).rows == [["fox"], ["owl"]]
    assert read(path, field="upos", where="upos!=NOUN").rows == [["ADP", "DET"], ["VERB"]]
    assert read(path, field=["form", "lemma"]).rows[-1] == ["ran", "run"]
    groups = lexcount.count(path, by="upos")
    assert groups["NOUN"].types() == ["foxes", "owls"] and len(groups) == 4
    for options in ({"field": "lema"}, {"by": "gnere"}):
        with pytest.raises(InputError, match=r"no row has the field .* form, lemma"):
            read(path, **options)


def test_conllu_plus_names_its_columns(tmp_path):
    path = save(tmp_path / "a", "# global.columns = ID UPOS FORM\n1\tADJ\tred\n2\tNOUN\tfox\n")
    assert read(path).texts == ["red fox\n"]
    assert read(path, field="upos").texts == ["ADJ NOUN\n"]


def test_a_line_with_too_few_columns(tmp_path):
    path = save(tmp_path / "a.conllu", line(1, "red") * 3000 + "2\tfox\tfo")
    with pytest.raises(InputError, match="line 3001 has 3 tab-separated columns, not 10"):
        read(path, 1)
    assert read(path, 1, errors="replace").tallies["bad rows skipped"] == 1


@pytest.mark.parametrize("name", ["a.vrt", "a.vert", "a.txt", "a.xml"])
def test_vertical_files(tmp_path, name):
    path = save(tmp_path / name, VERTICAL)
    assert read(path).texts == ["Foxes & <\nOwls\n", "ran\n"]


def test_columns_and_attributes_of_vertical_files(tmp_path):
    path = save(tmp_path / "a.vrt", VERTICAL)
    assert read(path, field="3").texts == ["fox & <unknown>\nowl\n", "run\n"]
    for by in ("genre", "doc.genre"):
        assert read(path, by=by).labels == ["tale & verse", "news"]
    with pytest.raises(InputError, match="by name or number"):
        read(path, field="lemma")
    named = save(tmp_path / "b", "<!-- #vrt positional-attributes: word pos lemma -->\n" + VERTICAL)
    assert read(named, field="lemma", where="pos=NN").rows == [["fox"], ["owl"]]


def test_what_wikiextractor_writes(tmp_path):
    page = '<doc id="{0}" url="https://example.org/?curid={0}" title="{1}">\n{1}\n\n{2}\n</doc>\n'
    pages = page.format(1, "Fox", "A red fox &amp; 1 < 2.") + page.format(2, "Owl", "An owl.")
    found = read(save(tmp_path / "wiki_00", pages), by="title")
    assert found.texts == ["Fox\nA red fox & 1 < 2.\n", "Owl\nAn owl.\n"]
    assert found.labels == ["Fox", "Owl"]


def random_treebank(seed):
    rng, parts = random.Random(seed), []
    for number in range(300):
        if rng.random() < seed / 20:
            parts.append(f"# newdoc id = d{number % 3}\n")
        parts.append(f"# sent_id = {number}\n")
        for word in range(1, rng.choice([2, 5, 9, 200])):
            form = rng.choice(["red", "Fox", "é", ",", "中文", "10 000", "'s"])
            parts.append(line(word, form, form.lower(), rng.choice(["NOUN", "X"])))
        parts.append("\n")
    return "".join(parts)


@pytest.mark.parametrize("seed", [0, 1, 8])
def test_any_chunks_give_the_independent_readers_counts(tmp_path, seed):
    path = save(tmp_path / "a.conllu", treebank := random_treebank(seed))
    texts, names, nouns = [], [], []
    for sentence in conllu.parse(treebank):
        if "newdoc id" in sentence.metadata or not texts:
            texts.append("")
            names.append(sentence.metadata.get("newdoc id"))
        texts[-1] += " ".join(word["form"] for word in sentence) + "\n"
        nouns.append([word["form"] for word in sentence if word["upos"] == "NOUN"])
    tokens = [oracles.tekken(text) for text in texts]
    for size in (1, 9001, 1 << 20):
        assert read(path, size).texts == texts
        assert read(path, size, where="upos=NOUN").rows == [*filter(None, nouns)]
        if seed:
            found = read(path, size, where="id=d1")
            assert found.texts == [t for t, name in zip(texts, names, strict=True) if name == "d1"]
            assert found.tallies.total() == len(texts) - len(found.texts)
        with oracles.tuned(chunk_bytes=size):
            counts = lexcount.count(path, tokenizer="tekken", documents=True)
        assert oracles.rows(counts) == oracles.table([token for own in tokens for token in own])
        assert counts.document_tokens.tolist() == [*map(len, tokens)]
        assert counts.n_file_bytes == path.stat().st_size


@pytest.mark.parametrize("name", ["a.conllu", "a.vrt"])
def test_damaged_files_read_alike_in_any_chunks(tmp_path, name):
    sound = (TREEBANK if name == "a.conllu" else VERTICAL) * 40
    rng = random.Random(3)
    for _ in range(25):
        pieces = sound.split("\n")
        for at in rng.sample(range(len(pieces)), 60):
            pieces[at] = pieces[at][rng.randrange(4) :][: rng.randrange(40)]
        path = save(tmp_path / name, "\n".join(pieces))
        for options in ({}, {"field": ["2", "3"]}):
            whole, parts = (read(path, size, errors="replace", **options) for size in (1 << 20, 1))
            assert (whole.texts, whole.tallies) == (parts.texts, parts.tallies)
