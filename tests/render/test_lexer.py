"""The lexer for Relay text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pygments.token import Comment, Error, Keyword, Name, Number, String

from sphinxcontrib_relayviz.render.lexer import RelayLexer

PROGRAM = """\
#[version = "0.0.5"]
type List[A] { Cons(A, List[A]), Nil }
def @main(%input:0: Tensor[(1, ?), float16], %conv1.weight, %aten::add_1, %a/b/* ty=int8 */) {
  %0 = nn.conv2d(%input:0, meta[relay.Constant][0], out_dtype="a \\" b") /* ty=bool /* x */ y */;
  let %f = fn (%p) { multiply(%0.1, 1e-05f) };  // ends
  if (True) { %f(3i64) } else { @main(%0) }
}
"""


def tokens(text):
    return [(kind, word) for _, kind, word in RelayLexer().get_tokens_unprocessed(text)]


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        (Name.Variable, {"%input:0", "%conv1.weight", "%aten::add_1", "%a/b", "%0", "%f", "%p"}),
        (Name.Function, {"@main"}),
        (Name.Builtin, {"nn.conv2d", "multiply"}),
        (Name.Attribute, {"out_dtype"}),
        (Name.Class, {"List", "A", "Cons", "Nil"}),
        (Keyword, {"type", "def", "let", "fn", "if", "else"}),
        (Keyword.Type, {"Tensor", "float16"}),
        (Number, {"0", "1", "1e-05f", "3i64"}),
        (String, {'"a \\" b"'}),
        (Comment.Single, {"// ends"}),
    ],
)
def test_each_word_is_of_its_kind(kind, words):
    assert {word for found, word in tokens(PROGRAM) if found is kind} == words


@given(st.text('%@"/*\\#[]:.1ef=é図 \n'))
def test_any_text_is_kept_whole_with_no_error(text):
    found = tokens(text)
    assert "".join(word for _, word in found) == text
    assert Error not in {kind for kind, _ in found}
