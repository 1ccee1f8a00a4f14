"""Names for new labels: short, of whole words, and with none doubled."""

from docutils import nodes

from ..site.page import plain_punctuation

#: A longer name no longer fits a line with its link's text.
_LONGEST = 40
_MOST_TITLE_WORDS = 4
#: A name that ended in one of these would read as cut off.
_LINKING_WORDS = frozenset(
    {
        *("a", "an", "the", "my", "our", "your", "its"),
        *("and", "or", "but", "if", "than", "vs", "is", "are", "be"),
        *("can", "do", "does", "has", "have", "should", "will"),
        *("how", "that", "these", "this", "what", "when", "where", "which", "while", "why"),
        *("about", "across", "after", "against", "before", "during", "inside", "within"),
        *("as", "at", "between", "by", "for", "from", "in", "into", "of", "on", "over"),
        *("through", "to", "under", "using", "via", "with", "without"),
    }
)


def label_stem(docname: str, title: str) -> str:
    """A label's name, such as `dev-runtime` for a page or `dev-runtime-objects` for a section."""
    folders = [_words(part) for part in docname.removesuffix("/index").split("/")]
    # A compound such as "on-the-fly" is kept or dropped whole.
    terms = filter(None, ("-".join(_words(each)) for each in plain_punctuation(title).split()))
    phrase = _words(" ".join(_leading_phrase(list(terms))))
    # To shorten a name, drop the folder first, then words from the end of the page's name, and then
    # words from the end of the title.
    pages = [[*folder, *folders[-1]] for folder in folders[-2:-1]]
    pages += [folders[-1][:size] for size in range(len(folders[-1]), 0, -1)]
    candidates = [_joined(page, phrase) for page in pages]
    candidates += [_joined([], phrase[:size]) for size in range(len(phrase), 0, -1)]
    return next((each for each in candidates if len(each) <= _LONGEST), "")


def _words(text: str) -> list[str]:
    return list(filter(None, nodes.make_id(text.replace("'", "")).split("-")))


def _leading_phrase(words: list[str]) -> list[str]:
    """The whole of a short title. Of a long one, its words up to where a phrase ends."""
    if len(words) <= _MOST_TITLE_WORDS:
        return words
    ends = [
        size
        for size in range(2, _MOST_TITLE_WORDS + 1)
        if words[size] in _LINKING_WORDS and words[size - 1] not in _LINKING_WORDS
    ]
    if ends:
        return words[: ends[-1]]
    return [word for word in words if word not in _LINKING_WORDS][:_MOST_TITLE_WORDS]


def _joined(page: list[str], phrase: list[str]) -> str:
    """Join a page's words and a title's phrase, without the page's words that the phrase has."""
    own = [word for word in _trimmed(page) if word not in phrase]
    return "-".join(_trimmed(list(dict.fromkeys([*_trimmed(own), *phrase]))))


def _trimmed(words: list[str]) -> list[str]:
    while len(words) > 1 and words[-1] in _LINKING_WORDS:
        words = words[:-1]
    return words
