import pytest

from newsecho.core.errors import InputError
from newsecho.offline.evaluation.qrels import read_qrels

POSTS, ARTICLES = {"p\n1", "p2", '5"'}, {"a"}


def grades_in(folder, text):
    (folder / "qrels").write_text(text)
    return read_qrels(folder / "qrels", POSTS, ARTICLES)


@pytest.mark.parametrize("separator", "\t,;")
def test_an_id_may_hold_a_line_break_or_a_quote(tmp_path, separator):
    text = '"p\n1" a 1\n5" a 1\np2 a 0\n'.replace(" ", separator)
    assert grades_in(tmp_path, text) == {"p\n1": {"a": 1}, '5"': {"a": 1}, "p2": {"a": 0}}


@pytest.mark.parametrize(
    ("text", "cause"), [('"p2\ta\t1\np2\ta\t1\n', "never closed"), ("p2\ta\n", "expected a post id")]
)
def test_a_broken_first_line_is_not_taken_for_a_heading(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"qrels:1: .*{cause}"):
        grades_in(tmp_path, text)
