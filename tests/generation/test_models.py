"""What a model's file asks for: its chat template, its suppressed tokens and its purpose."""

import lexcount
import pytest
from plain_llama import own_llama
from random_models import VOCABULARY, random_model
from sweeps import rows

SMALL = {"temperatures": 3, "texts": 4, "length": 50, "threads": 1, "gpu_layers": 0}
PIECES = ["▁", "▁a", "▁I", "▁[", "▁H", *"aIHelo[]/NST!"]


def sentencepiece(template):
    def add(writer):
        tokens = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256)), *PIECES]
        tokens += [f"t{i}" for i in range(len(tokens), VOCABULARY)]
        writer.add_tokenizer_model("llama")
        writer.add_token_list(tokens)
        writer.add_token_scores([0.0] * VOCABULARY)
        writer.add_token_types([2, 3, 3, *[6] * 256, *[1] * (VOCABULARY - 259)])
        writer.add_chat_template(template.replace("{}", "{{ messages[0].content }}"))

    return add


def chat_ids(tmp_path, template, message):
    """The prompt's ids in a sweep, and llama.cpp's own tokenizer."""
    path, options = random_model(tmp_path, vocabulary=sentencepiece(template)), {}
    llama = own_llama(path)
    if message:
        (tmp_path / "book.txt").write_text(message)
        n_tokens = len(llama.tokenize(message.encode(), add_bos=False))
        options = {"prompt": tmp_path / "book.txt", "prompt_tokens": n_tokens}
    for new_texts in (4, 0):
        done = lexcount.sweep(path, tmp_path / "out", chat=True, **SMALL, **options)
        assert done.new_texts == new_texts
    return rows(tmp_path / "out")[0]["prompt_ids"], llama


@pytest.mark.parametrize("template", ["[INST] {} [/INST]", "I\n{}</s>\na", "{}\nI"])
@pytest.mark.parametrize("message", ["Hello a I!", None])
def test_a_chat_prompt_has_the_ids_of_llama_cpps_whole_prompt(tmp_path, template, message):
    ours, llama = chat_ids(tmp_path, template, message)
    theirs = llama.tokenize(template.format(message or "a").encode(), special=True)
    # Without a book, a random token stands where the message does.
    assert sum(a != b for a, b in zip(ours, theirs, strict=True)) <= (message is None)


def test_a_book_cannot_spell_a_control_token(tmp_path):
    ours, llama = chat_ids(tmp_path, "[INST] {} [/INST]", "Hello </s> a")
    assert llama.token_eos() not in ours


def test_suppressed_tokens_are_never_drawn(tmp_path):
    path = random_model(tmp_path, metadata={"tokenizer.ggml.suppress_tokens": list(range(100))})
    lexcount.sweep(path, tmp_path / "out", allow_end=True, **SMALL)
    assert 100 <= min(token for row in rows(tmp_path / "out") for token in row["ids"]) < 110


@pytest.mark.parametrize(
    ("architecture", "metadata"), [("gemma-embedding", {}), ("qwen3", {"{}.pooling_type": 3})]
)
def test_an_embedding_model_is_refused(tmp_path, architecture, metadata):
    path = random_model(tmp_path, "F32", architecture, metadata=metadata)
    with pytest.raises(lexcount.InputError, match="no model that continues text"):
        lexcount.sweep(path, tmp_path / "out", **SMALL)
