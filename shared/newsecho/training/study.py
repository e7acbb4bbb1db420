"""The preprocessing of Lelis, Fazanaro and Sato's study of word2vec for Portuguese."""

import unicodedata

import regex

DIGIT_NAMES = {
    "pt": "zero um dois três quatro cinco seis sete oito nove",
    "en": "zero one two three four five six seven eight nine",
    "es": "cero uno dos tres cuatro cinco seis siete ocho nueve",
    "fr": "zéro un deux trois quatre cinq six sept huit neuf",
}
_TOKEN = regex.compile(r"\p{L}[\p{L}\p{M}]*+|[\p{N}\p{P}\p{S}]")
# Unicode normalisation is quadratic in a run of combining marks. No language needs more than these.
_EXCESS_MARKS = regex.compile(r"(\p{M}{30})\p{M}++")


class StudyTokenizer:
    """Lower-case words, stop words included. Each punctuation mark is a token; each digit is spelled out."""

    def __init__(self, language: str = "pt") -> None:
        self._names = {str(digit): name for digit, name in enumerate(DIGIT_NAMES[language].split())}

    def __call__(self, text: str) -> list[str]:
        composed = unicodedata.normalize("NFC", _EXCESS_MARKS.sub(r"\1", text))
        return [self._names.get(token, token) for token in _TOKEN.findall(composed.lower())]
