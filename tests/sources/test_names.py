"""The names that reach messages, labels, pages and saved counts."""

import fsspec
import lexcount
import pytest
from lexcount.sources import ReadOptions
from lexcount.sources.file import File, public_name


@pytest.mark.parametrize(
    "url",
    [
        "https://SECRET@example.org/a",
        "ftp://ann:SECRET/SECRET@SECRET@example.org/a",
        "https://ann:SECRET?SECRET#SECRET@example.org/a",
        "https://example.org:8080/a?user=ann@example.org&key=SECRET",
        "https://example.org/a#SECRET",
        "zip://a.txt::s3://SECRET:SECRET@bucket/b.zip",
        "s3://bucket/a.txt?X-Amz-Signature=SECRET",
        "https://example.org/a;session=SECRET",
        "--cluster=tls://ann:SECRET@example.org:8786",
    ],
)
def test_secrets_leave_urls(url):
    assert "SECRET" not in public_name(url)


@pytest.mark.parametrize("name", ["hf://datasets/a/b@main/c", "ann@home/why?.txt", "s3://b/?#1.gz"])
def test_harmless_names_are_kept(name):
    assert public_name(name) == name


def test_what_is_hidden_does_not_hide_the_name():
    url = "https://example.org:8080/a.jsonl?user=ann@example.org"
    assert File(url, None, ReadOptions()).format == "jsonl"
    assert public_name(url) == "https://example.org:8080/a.jsonl"


def test_urls_that_differ_only_in_secrets_stay_apart(tmp_path):
    urls = ["memory://names/get#key=SECRET1", "memory://names/get#key=SECRET2"]
    for url, text in zip(urls, [b"one", b"two words"], strict=True):
        fsspec.filesystem("memory").pipe(url, text)
    groups = lexcount.count(urls, by="file")
    sizes = {name: counts.n_tokens for name, counts in groups.items()}
    assert sizes == {"memory://names/get": 1, "memory://names/get (2)": 2}


@pytest.mark.parametrize("n_images", [150, 1200])
def test_a_crowd_of_skipped_files_is_tallied(tmp_path, n_images):
    (tmp_path / "a.txt").write_text("some words")
    for number in range(n_images):
        (tmp_path / f"{number}.png").write_bytes(b"\x89PNG")
    notes = lexcount.count(tmp_path).notes
    assert len(notes) == 101 and "0.png" in notes[0]
    assert notes[-1] == f"more files skipped: {n_images - 100:,}"
