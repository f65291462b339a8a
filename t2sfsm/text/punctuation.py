"""The ends of sentences and clauses, where typing pauses."""

import re

# These marks also occur in numbers, times and addresses, so a space or a CJK letter must follow.
_SPACED_SENTENCE_MARKS = ".!?…‥‼‽⁇⁈⁉．\u037e"
_SPACED_CLAUSE_MARKS = ",;:\u0387"
# CJK, Armenian, Arabic, Indic, Tibetan, Myanmar, Ethiopic, Khmer and Mongolian marks.
_SENTENCE_MARKS = "。｡！？։؟۔।॥།။።፧។៕᠃"
_CLAUSE_MARKS = "、､，；：،؛၊፣፤᠂"
_CLOSING_BRACKETS = r")\]}）］」｣』】〉》〕”’"
# A quotation mark is closing if a space follows it, whichever way it faces: „Halt!“ or »Halt!«.
# French also puts a space before its closing guillemet.
_QUOTES = "\"'“‘«»‹›"
_CJK_LETTERS = "\u3041-\u30ff\u3400-\u9fff\uac00-\ud7a3"
_CLOSERS = rf"(?:[{_CLOSING_BRACKETS}]|[{_QUOTES}](?=\W)|[ \xa0\u202f][»›](?!\w))*+"
_SPACED_MARKS = _SPACED_SENTENCE_MARKS + _SPACED_CLAUSE_MARKS
_UNSPACED_MARKS = _SENTENCE_MARKS + _CLAUSE_MARKS
_PUNCTUATION = re.compile(
    rf"[{_SPACED_MARKS}]{_CLOSERS}(?=[\s{_CJK_LETTERS}])"
    rf"|(?!(?<=\d)[，：]\d)[{_UNSPACED_MARKS}]{_CLOSERS}(?=[^{_UNSPACED_MARKS}{_SPACED_MARKS}])"
)
_STRAIGHT_QUOTES = re.compile('"([^"]*)"')
_GREEK_QUESTION_MARK = re.compile("(?<=[\u0386-\u03ce\u1f00-\u1ffc]);")


def find_punctuation_pauses(text: str) -> dict[int, float]:
    """Map the offset after each sentence in `text` to 1, and after each clause to 0.5.

    Closing quotation marks and brackets precede the offset. The end of `text` has no pause.
    """
    text = _GREEK_QUESTION_MARK.sub("?", text)
    text = _STRAIGHT_QUOTES.sub(r"“\1”", text)  # without spaces, only pairing shows which closes
    pauses = {}
    for match in _PUNCTUATION.finditer(text):
        if match[0][0] in _SPACED_CLAUSE_MARKS + _CLAUSE_MARKS:
            pauses[match.end()] = 0.5
        else:
            pauses[match.end()] = 1.0
    return pauses
