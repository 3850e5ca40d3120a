"""Each family of models' tokenizers, and words in unspaced scripts."""

import base64
import json
import subprocess
import sys
from collections import Counter
from functools import partial

import corpora
import gigatoken
import lexcount
import numpy as np
import pytest
import regex
import subword_calls
import subword_vocabularies
import token_calls
import vocabularies
from fresh import first_call
from icu4py.breakers import WordBreaker
from lexcount.timing import Contender

ON_THE_HUB = {"gpt2": "openai-community/gpt2", "smollm": "HuggingFaceTB/SmolLM2-135M"}
GIGATOKEN_PATTERNS = {
    "cl100k_base": "cl100k",
    "o200k_base": "o200k",
    "qwen": "qwen2",
}
BERT = "google-bert/bert-base-uncased"
# The repository, unless the vocabulary is Mistral 7B's; the peers; the targets for a row and mean.
SUBWORDS = {
    "BPE": (None, ["gigatoken", "tokie", "splintr", "tokenizers"], 3, 4),
    "WordPiece": (
        BERT,
        ["nanotoken, whole file", "nanotoken", "tokie", "splintr", "tokenizers"],
        2,
        3,
    ),
    "Unigram": ("FacebookAI/xlm-roberta-base", ["tokie", "splintr", "tokenizers"], 3, None),
}
JOINT = regex.compile(rb"(?<=[a-z]) (?=[a-z])")


def chunks(path, size=1 << 20):
    """A file's bytes, cut only at spaces between letters, where none of these tokenizers joins."""
    data, start = path.read_bytes(), 0
    while start < len(data):
        joint = JOINT.search(data, start + size)
        yield data[start : (start := joint.start() if joint else len(data))]


def ours(corpus, tokenizer, threads):
    """Loaded anew for each round, so that it remembers no piece."""

    def run(loaded):
        raw = corpus.keeps_bom_or_cr()
        counts = lexcount.count(corpus.path, tokenizer=loaded, threads=threads, raw=raw)
        counts.growth()
        return counts

    return Contender(run, prepare=partial(lexcount.load_tokenizer, tokenizer))


def same_tokens(counts, theirs):
    return counts.n_tokens == theirs.sum() and np.array_equal(
        counts.frequencies, theirs[counts.ids]
    )


def llama3_json():
    """gigatoken cannot take Llama 3's ranks as they are, since no merge reaches some tokens."""
    encoding = vocabularies.encoding("llama3")
    tokens = dict.fromkeys(map(vocabularies.visible, encoding._mergeable_ranks))
    halves = ([token[:i], token[i:]] for token in tokens for i in range(1, len(token)))
    merges = [pair for pair in halves if pair[0] in tokens and pair[1] in tokens]
    splitter = vocabularies.byte_level(vocabularies.split(encoding._pat_str))
    return vocabularies.bpe_json((tokens, merges), splitter, ignore_merges=True)


def for_gigatoken(family, folder):
    if family == "llama3":
        return partial(gigatoken.Tokenizer.from_json, json.dumps(llama3_json()))
    if family in ON_THE_HUB:
        description = json.loads(vocabularies.hub_file(ON_THE_HUB[family]).read_bytes())
        # It would match special tokens in text, and it needs the bytes that SmolLM lacks.
        description["added_tokens"], ids = [], description["model"]["vocab"]
        description["pre_tokenizer"] = vocabularies.BYTE_LEVEL  # it lacks SmolLM's rule for digits
        for byte in vocabularies.visible(bytes(range(256))):
            ids.setdefault(byte, len(ids))
        return partial(gigatoken.Tokenizer.from_json, json.dumps(description))
    ranks, path = vocabularies.encoding(family)._mergeable_ranks, folder / "ranks.tiktoken"
    path.write_bytes(b"".join(b"%s %d\n" % (base64.b64encode(t), n) for t, n in ranks.items()))
    return partial(gigatoken.Tokenizer.from_tiktoken, path, pretokenizer=GIGATOKEN_PATTERNS[family])


@pytest.mark.corpora("gcide", "cyrillic", "cjk", "european")
@pytest.mark.parametrize("family", [*ON_THE_HUB, "llama3", *GIGATOKEN_PATTERNS])
def test_native_families(race, corpus, threads, family, tmp_path):
    if family in ON_THE_HUB:
        source = vocabularies.hub_file(ON_THE_HUB[family])
    else:
        source = vocabularies.encoding(family)
    size = lexcount.load_tokenizer(source).info.vocabulary_size + 256
    load = for_gigatoken(family, tmp_path)

    def whole(tokenizer):
        ids = tokenizer.encode_files(corpus.path).layout.content.data
        return token_calls.tally_on_threads(ids, size, threads)

    def batches(tokenizer):
        def encode(batch):
            return [tokenizer.encode_batch(batch).layout.content.data]

        return token_calls.in_batches(chunks(corpus.path), encode, size, threads)

    contenders = {
        "lexcount": ours(corpus, source, threads),
        "gigatoken, whole file": Contender(whole, prepare=load),
        "gigatoken, batches": Contender(batches, prepare=load),
    }
    case = f"{family}, {corpus.label}"
    agree = None if family == "smollm" else same_tokens
    race("Byte-level BPE", case, contenders, agree=agree, work=corpus.megabytes, target=2)


@pytest.fixture(scope="session")
def subword_files(tmp_path_factory):
    """{name: (what lexcount loads, the peers' tokenizer.json)}"""
    folder, found = tmp_path_factory.mktemp("subwords"), {}
    for name, (repository, *_) in SUBWORDS.items():
        if repository:
            source = vocabularies.hub_file(repository)
            description = json.loads(source.read_bytes())
            description["model"]["type"] = name
        else:
            source = subword_vocabularies.mistral_file()
            description = json.loads(subword_vocabularies.mistral_json())
            description["pre_tokenizer"]["prepend_scheme"] = "never"  # a batch is many texts
        description |= {"added_tokens": [], "post_processor": None}
        (path := folder / f"{name}.json").write_text(json.dumps(description), "utf-8")
        found[name] = source, path
    return found


@pytest.mark.corpora(*corpora.NOVELS)
@pytest.mark.parametrize("family", SUBWORDS)
def test_subwords(race, corpus, threads, subword_files, family):
    source, description = subword_files[family]
    repository, peers, target, mean_target = SUBWORDS[family]
    size, raw = lexcount.load_tokenizer(source).info.vocabulary_size, corpus.keeps_bom_or_cr()
    contenders = {"lexcount": first_call(token_calls.our_counts, corpus.path, source, threads, raw)}
    for peer in peers:
        arguments = peer, corpus.path, description, size, threads, not repository
        is_far_behind = peer == "tokie" and family != "WordPiece" and corpus.label != "chinese"
        rounds = 1 if is_far_behind else None
        contenders[peer] = first_call(subword_calls.peer_counts, *arguments, rounds=rounds)
    title, targets = f"{family}, first call", {"target": target, "mean_target": mean_target}
    race(title, corpus.label, contenders, agree=same_tokens, work=corpus.megabytes, **targets)


def same_unspaced_words(counts, theirs):
    """ICU's rules for Latin letters and symbols differ, so compare the dictionaries' words."""
    unspaced = regex.compile(r"[\p{Han}\p{Hiragana}\p{Thai}]+").fullmatch
    words = {word: n for word, n in counts.most_common() if unspaced(word)}
    differing = sum(abs(n - theirs[word]) for word, n in words.items())
    # ICU joins Thai across . and :, which end a word here.
    return differing < 0.002 * sum(words.values())


@pytest.mark.corpora("cjk", "thai")
def test_unspaced_words(race, corpus, threads):
    def with_icu4py():
        """It holds the GIL, so more threads gain nothing."""
        counts = Counter()
        for chunk in chunks(corpus.path, 1 << 16):
            counts.update(WordBreaker(chunk.replace(b"_", b" ").decode().lower(), ""))
        return counts

    race(
        "Words in unspaced scripts",
        corpus.label,
        {"lexcount": ours(corpus, "words", threads), "icu4py + Counter": with_icu4py},
        agree=same_unspaced_words,
        work=corpus.megabytes,
        target=2,
    )


@pytest.mark.corpora("gcide")
@pytest.mark.parametrize("repository", [ON_THE_HUB["gpt2"], BERT])
def test_whole_command(figure, corpus, threads, repository):
    """With start-up and loading, once the vocabulary has been used before."""
    command = [sys.executable, "-m", "lexcount", "count", corpus.path, f"--threads={threads}"]
    run = partial(subprocess.run, [*command, "-t", vocabularies.hub_file(repository)], check=True)
    run(capture_output=True)
    timing = lexcount.timing.alternate({"count": partial(run, capture_output=True)}, 3)["count"]
    figure(
        "`lexcount count`", f"{repository.partition('/')[2]}, {corpus.label}", timing.median, "s"
    )
