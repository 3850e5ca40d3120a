"""HTML, XML and TEI, with html5lib as an independent reader."""

import gzip
import random
import time
from html import escape

import html5lib
import lexcount
import pytest
from lexcount import InputError
from lexcount.sources.formats import recognise
from processes import LEXCOUNT, peak_of, summary
from reading import read, save

TEI = '<TEI xmlns="http://www.tei-c.org/ns/1.0">{}</TEI>'


def text_of(tmp_path, name, content, **options):
    (text,) = read(save(tmp_path / name, content), **options).texts
    return text


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p>red</p><p>fox</p>", "red\nfox"),
        ("<p>un<b>believ</b><my-tag>able</my-tag>", "unbelievable"),
        ("<ul><li>red<li>fox</ul>blue<br>owl", "red\nfox\nblue\nowl"),
        ("<table><tr><td>red<td>fox<tr><td>owl</table>", "red fox\nowl"),
        ("caf&eacute; &#x66;ox &amp; &notanentity &lt;b&gt;", "café fox & ¬anentity <b>"),
        ("<title>red</title><style>p {}</style><script>if (a<b) x('</p>')</script>fox", "red\nfox"),
        ("re<!-- <p>not this -->d <img alt='no > this' src=x>fox", "red fox"),
        ("<template><p>no<template></template>no</template>yes", "yes"),
        ("<ruby>漢<rt>かん</rt>字<rp>(<rt>じ</ruby>です", "漢字です"),
        ("  red \n\t fox <pre>a\n  b</pre>", "red fox\na\n  b"),
        ("infor&shy;\n   mation", "infor\xadmation"),
        ("<P CLASS=x>red<BR/>fox</P>1 < 2", "red\nfox\n1 < 2"),
        ("<?xml version='1.0'?><html><title/><script src='x'/>red", "red"),
        ("<div>" * 100_000 + "deep", "deep"),
        ("", ""),
    ],
    ids=lambda value: value[:30],
)
def test_html(tmp_path, markup, text):
    assert text_of(tmp_path, "page.html", markup) == text


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        (TEI.format('<text><l n="1">red fox</l></text>'), "red fox"),
        (TEI.format("<teiHeader><title>no</title></teiHeader><l>red</l><l>fox</l>"), "red\nfox"),
        (
            TEI.format("<p>un<hi>believ</hi>able <persName>Tom</persName>'s</p>"),
            "unbelievable Tom's",
        ),
        (TEI.format("<s><w>red</w><w>fox</w><pc>.</pc></s><s><w>owl</w></s>"), "red fox . owl"),
        (
            TEI.format('<p>red<lb/>infor-\n <lb break="no"/> mation<fw>2</fw></p>'),
            "red\ninformation",
        ),
        (TEI.format("<p>r<choice>\n<sic>a</sic>\n<corr>e</corr></choice>d</p>"), "rad"),
        ("<t:TEI xmlns:t='x'><t:teiHeader>no</t:teiHeader><t:p>red</t:p></t:TEI>", "red"),
        ("<rows><row><name>red</name><date>fox</date><x>a\n b</x></row></rows>", "red fox\na\n b"),
        ("<a><style>ale</style><style type='text/css'>p {}</style></a>", "ale"),
        ("<a><![CDATA[<red>]]> &#102;<!-- no --><?no no?>ox</a>", "<red> fox"),
        ('<!DOCTYPE a [<!ENTITY f "<i>f</i>ox">]><a>red &f;</a>', "red fox"),
        ('<!DOCTYPE a SYSTEM "absent.dtd"><a>caf&eacute;</a>', "café"),
        ('\n\n<?xml version="1.0"?>\n<a>red</a>', "red"),
        ("", ""),
    ],
    ids=lambda value: value[-40:],
)
def test_xml(tmp_path, markup, text):
    assert text_of(tmp_path, "text.xml", markup) == text


@pytest.mark.parametrize(
    "content",
    [
        "<!DOCTYPE html><p>red fox",
        "\ufeff\n<!-- saved -->\n<HTML lang=en><body>red fox",
        '<?xml version="1.0"?><!DOCTYPE html><html>red&nbsp;fox<br></html>',
        "<div><p>red</p>fox</div>",
        '<?xml version="1.0"?><p>red fox</p>',
        TEI.format("<text>red fox</text>"),
        "<corpus>\n<a>red</a><b>fox</b></corpus>",
    ],
)
def test_markup_is_known_by_its_content(tmp_path, content):
    data = content.encode()
    for path in (save(tmp_path / "a.txt", data), save(tmp_path / "a.gz", gzip.compress(data))):
        assert lexcount.count(path).types() == ["red", "fox"]
        assert lexcount.count(path, format="text").n_tokens > 2


def test_markup_on_a_pipe_and_among_many_small_files(tmp_path):
    page = "<html><p>red fox</p></html>"
    assert summary("count", "-", input=page)["tokens"] == 2
    for number in range(300):
        save(tmp_path / str(number), page if number % 2 else "red fox")
    assert lexcount.count(tmp_path).most_common() == [("red", 300), ("fox", 300)]


@pytest.mark.parametrize(
    "text", ["<s> red fox </s>\n", "<unk> red <unk>\n", "<think>\nred\n</think>\nfox", "<3 red"]
)
def test_text_that_opens_with_a_marker_stays_text(tmp_path, text):
    assert text_of(tmp_path, "a.txt", text) == text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.html", "<meta charset=iso-8859-1>café’s".encode("cp1252")),
        ("a.html", "<meta charset=iso-8859-1>café’s".encode()),  # saved anew by a scraper
        ("a.html", "<meta charset=utf-16>café’s".encode()),
        ("a.html", "<!-- <meta charset=koi8-r> --><meta charset=nonsense>café’s".encode()),
        ("a.html", "<meta charset=koi8-r>café’s".encode("utf-16")),
        ("a.xml", "<?xml version='1.0' encoding='windows-1252'?><a>café’s</a>".encode("cp1252")),
        ("a.xml", "<?xml version='1.0' encoding='UTF-16'?><a>café’s</a>".encode("utf-16")),
    ],
)
def test_declared_encodings(tmp_path, name, content):
    assert text_of(tmp_path, name, content) == "café’s"


@pytest.mark.parametrize("name", ["a.html", "a.xml"])
def test_an_undeclared_encoding_is_named_as_the_cause(tmp_path, name):
    content = "<a>café noir</a>".encode("cp1252")
    with pytest.raises(InputError, match=r"not valid UTF-8.*encoding"):
        text_of(tmp_path, name, content)
    assert text_of(tmp_path, name, content, encoding="cp1252") == "café noir"
    assert text_of(tmp_path, name, content, errors="replace") == "caf\ufffd noir"


def test_faults_in_xml_name_their_line_and_the_advice_works(tmp_path):
    with pytest.raises(InputError, match=r"line 2: no element found; .* cut short"):
        text_of(tmp_path, "a.xml", "<a>\n<p>red fox")
    with pytest.raises(InputError, match=r"line 2: .*format='html'"):
        text_of(tmp_path, "a.xml", "<a>\nred & fox</a>")
    assert text_of(tmp_path, "a.xml", "<a>\nred & fox</a>", format="html") == "red & fox"


def test_no_external_entity_is_loaded(tmp_path):
    secret = save(tmp_path / "other", "leaked").as_uri()
    dtd = save(tmp_path / "other.dtd", '<!ENTITY y "leaked">').as_uri()
    subset = f'<!ENTITY x SYSTEM "{secret}"><!ENTITY % d SYSTEM "{dtd}">%d;'
    include = f'<i:include xmlns:i="http://www.w3.org/2001/XInclude" href="{secret}" parse="text"/>'
    content = f'<!DOCTYPE a SYSTEM "{dtd}" [{subset}]><a>red&x;&y;fox{include}</a>'
    counts = lexcount.count(save(tmp_path / "a.xml", content))
    assert counts.types() == ["red", "fox"]
    assert "entities left out, since they are defined outside the file: 2" in counts.notes


def laughs(body):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    return f'<!DOCTYPE a [<!ENTITY e0 "ha ">{entities}]>{body}'


PAST_LIMITS = {
    "laughs.xml": lambda: laughs("<a>&e12;</a>"),
    "attribute.xml": lambda: laughs('<a b="&e12;"/>'),
    "square.xml": lambda: f'<!DOCTYPE a [<!ENTITY e "{"ha " * 99_999}">]><a>{"&e;" * 99_999}</a>',
    "chain.xml": lambda: "<!DOCTYPE a [{}]><a>&e0;</a>".format(
        "".join(f'<!ENTITY e{n} "&e{n + 1};">' for n in range(200_000))
    ),
    "defaults.xml": lambda: "<!DOCTYPE a [<!ATTLIST b {}>]><a>{}</a>".format(
        " ".join(f'c{n} CDATA "x"' for n in range(2000)), "<b/>" * 1_000_000
    ),
    "deep.xml": lambda: "<a>" * 5_000_000,
    "comment.xml": lambda: "<a><!--" + "x" * (70 << 20),
    "comment.html": lambda: "<p><!--" + "x" * (70 << 20),
    "tag.html": lambda: '<p a="' + "x" * (70 << 20),
}


@pytest.mark.parametrize("name", PAST_LIMITS)
def test_markup_past_a_limit_is_refused_in_little_time_and_memory(tmp_path, name):
    path = save(tmp_path / f"{name}.gz", gzip.compress(PAST_LIMITS[name]().encode(), 1))
    capped = 'ulimit -t 10; "$@" 2>&1; test $? -lt 100'  # seconds of CPU, whatever the load
    peak, printed = peak_of("sh", "-c", capped, "sh", *LEXCOUNT, "count", path, "--threads=2")
    assert "limit" in printed and "Traceback" not in printed
    assert peak < 400 << 20


def test_unmatched_tags_take_linear_time(tmp_path):
    started = time.process_time()
    assert text_of(tmp_path, "a.html", "<b>" * 300_000 + "</i>" * 300_000 + "red") == "red"
    assert time.process_time() - started < 5


def random_elements(rng, depth=0):
    """(markup, its text with a space where a block opens or closes)."""
    markup = text = ""
    for _ in range(rng.randrange(1, 6)):
        if depth == 5 or rng.random() < 0.5:
            words = "".join(rng.choices(["red", "é", "中", " ", "\n", "&", "<", "😀", "\r\n"], k=9))
            markup, text = markup + escape(words), text + words
            continue
        name, (inner, own) = rng.choice(["div", "span", "i"]), random_elements(rng, depth + 1)
        markup += f'<{name} title="a > b">{inner}</{name}><!-- x -->'
        text += f" {own} " if name == "div" else own
    return markup, text


@pytest.mark.parametrize("name", ["a.html", "a.xml"])
def test_random_documents_in_any_blocks(tmp_path, name):
    rng = random.Random(1)
    parts = [random_elements(rng) for _ in range(60)]
    markup = "<html>" + "".join(markup for markup, _ in parts) + "</html>"
    expected = "".join(text for _, text in parts).split()
    tree = html5lib.parse(markup, namespaceHTMLElements=False)
    for block in tree.iter("div"):
        block.text, block.tail = f" {block.text or ''}", f" {block.tail or ''}"
    for comment in [node for node in tree.iter() if not isinstance(node.tag, str)]:
        comment.text = ""
    assert "".join(tree.itertext()).split() == expected
    texts = {text_of(tmp_path, name, markup, chunk_bytes=size) for size in (1, 4097, 5003, 1 << 20)}
    assert [text.split() for text in texts] == [expected]


@pytest.mark.parametrize("name", ["a.html", "a.xml"])
def test_damaged_markup_gives_a_count_or_a_message(tmp_path, name):
    rng = random.Random(2)
    sound = f'<!DOCTYPE TEI [<!ENTITY e "x">]>{TEI.format(random_elements(rng)[0][:300])}'
    splices = [
        "",
        "<",
        "&e;",
        "&",
        "\0",
        "<lb break='no'/>",
        "</",
        "<pre>",
        "<rt>",
        "<choice>",
        "-",
    ]
    for _ in range(150):
        cuts = sorted(rng.sample(range(len(sound)), 2))
        try:
            text_of(tmp_path, name, sound[: cuts[0]] + rng.choice(splices) + sound[cuts[1] :])
        except InputError as error:
            assert name in str(error)


def test_the_laws_drop_gutenberg_boilerplate_from_a_page(tmp_path):
    marker = "<p>*** {} OF THE PROJECT GUTENBERG EBOOK FOX ***</p>"
    page = f"<p>licence</p>{marker.format('START')}<p>red fox</p>{marker.format('END')}<p>more"
    assert lexcount.read(save(tmp_path / "a.html", page)).counts.types() == ["red", "fox"]


def test_recognition_takes_any_opening():
    rng = random.Random(4)
    parts = [
        "<",
        ">",
        "<doc ",
        "<s>",
        "<!--",
        "1",
        "0 ",
        "\t",
        "\n",
        "# ",
        "a" * 700,
        "-->",
        ",",
        "\r",
    ]
    for _ in range(3000):
        opening = "".join(rng.choices(rng.sample(parts, 4), k=rng.randrange(30))).encode().lstrip()
        found = recognise(opening[:4096], binary=False)
        assert found is None or opening.startswith(found.openings)


def test_an_lxml_that_hides_its_parser_is_named_and_is_no_damage(tmp_path, monkeypatch):
    from lexcount.sources.formats import markup

    monkeypatch.setattr(markup, "_libxml2", markup._libxml2.__wrapped__)
    monkeypatch.setattr(markup.ctypes, "CDLL", lambda path: object())
    save(tmp_path / "a.txt", "red fox")
    save(tmp_path / "b.html", "<p>blue owl</p>")
    with pytest.raises(lexcount.LexcountError, match="needs a build of lxml"):
        lexcount.count(tmp_path, errors="skip")
