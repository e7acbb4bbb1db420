import bz2
import gzip
import json
import lzma

import pytest

from newsecho.core.errors import InputError
from newsecho.formats import blocks, text_files
from newsecho.formats.text_files import read_documents
from newsecho.offline.training.corpus import StudyTokenizer, spooled


def words_of(path):
    return [document.split() for document in read_documents(path)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_text_reads_alike_however_it_was_saved_and_named(tmp_path, pack, encoding):
    path = tmp_path / "corpus"
    path.write_bytes(pack("São Paulo\r\n\r\nchuva forte".encode(encoding)))
    assert words_of(path) == [["São", "Paulo"], ["chuva", "forte"]]


def test_wikiextractor_folder_gives_text_without_markup(tmp_path):
    (tmp_path / "AA").mkdir()
    page = '<doc id="7" url="https://example.org/?curid=7" title="Rio">\nRio\n\nMar &amp; sol\n</doc>\n'
    (tmp_path / "AA/wiki_00.bz2").write_bytes(bz2.compress(page.encode()))
    (tmp_path / "AA/wiki_01").write_text(json.dumps({"id": "8", "title": "Belém", "text": "Belém\nchove"}))
    (tmp_path / "extract.log").write_text("not a page")
    assert words_of(tmp_path) == [["Rio"], ["Mar", "&", "sol"], ["Belém", "chove"]]


def test_a_very_long_line_is_cut_between_words(tmp_path, monkeypatch):
    monkeypatch.setattr(text_files, "_LONGEST_LINE", 10)
    monkeypatch.setattr(blocks, "_BLOCK_BYTES", 16)
    words = [f"word{number}" for number in range(200)]
    (tmp_path / "line.txt").write_text(" ".join(words))
    pieces = words_of(tmp_path / "line.txt")
    assert len(pieces) > 50
    assert [word for piece in pieces for word in piece] == words


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("latin.txt", "fine\neleição\n".encode("latin-1"), "latin.txt:2: not UTF-8"),
        ("book.txt", b"PK\x03\x04", "book.txt:1: this is a zip archive"),
        ("cut.txt.gz", gzip.compress(b"fine\n" * 99, mtime=0)[:-12], "cut.txt.gz:.* cut short"),
        ("wiki_00", b'{"text": "fine"}\n{"text": ', "wiki_00:2: not a page"),
    ],
)
def test_a_bad_file_is_named_with_its_line(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        words_of(tmp_path / name)


def test_study_preprocessing_keeps_punctuation_and_spells_digits():
    expected = ["em", "dois", "zero", "um", "oito", ",", "são", "paulo", "(", "sp", ")", "!"]
    assert StudyTokenizer().tokenize("Em 2018, Sa\u0303o Paulo (SP)!") == expected
    assert StudyTokenizer("en").tokenize("G20") == ["g", "two", "zero"]


def test_spooling_shuffles_loses_nothing_and_cleans_up():
    documents = [[f"w{number}", "shared"] for number in range(1000)]
    with spooled(iter([*documents, []])) as corpus:
        stored = [line.split() for line in corpus.path.read_text().splitlines()]
    assert stored != documents
    assert sorted(stored) == sorted(documents)
    assert corpus.counts["shared"] == 1000
    assert not corpus.path.parent.exists()
