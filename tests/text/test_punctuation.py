import pytest

from t2sfsm.text import find_punctuation_pauses


@pytest.mark.parametrize(
    "expected",
    [
        "Yes,^ it is 1.5 or 1,000 at 12:30.| Really?!| No.",
        'He said "Go."| "Why,"^ she asked (twice!)| then left',
        "Sie rief „Halt!“| Dann »Weg!«| Ende.| »Hallo« rief er",
        "Il dit « Halte ! »| Puis ;^ enfin.| « Oui » dit-il",
        "ठीक है।| चलो॥|अब",
        "هل أنت هنا؟| نعم،^ یہ ہے۔| ok",
        "はい、^「そう。」|と言った！？|ええ。",
        "他说：^“好。”|然后。|“走”",
        "待って……|そうか!?|うそ．|本当？……|うん",
        '他说：^"好。"|然后12：30到，^1，000个',
        "Τι κάνεις;| Καλά;| a;^ b",
        "Բարեւ։| ሰላም።| ok",
    ],
)
def test_pauses_follow_sentences_and_clauses(expected):
    text = expected.replace("|", "").replace("^", "")
    pauses = find_punctuation_pauses(text)
    symbols = {1.0: "|", 0.5: "^", None: ""}
    annotated = [symbols[pauses.get(index)] + character for index, character in enumerate(text)]
    assert "".join(annotated) == expected
    assert len(text) not in pauses
