"""Signs that an article is a fact check, and the words that all fact checks have."""

import re
from enum import IntEnum

_YES_OR_NO = re.compile(r"(?:Did|Does|Do|Is|Are|Was|Were|Has|Have|Will|Can) .*\?|No, ")
_DENIAL = re.compile(
    r"\b(?:did not|didn['’]t|does not|doesn['’]t|was not|wasn['’]t) (?:say|said|show|tweet|pictured|photographed)\b"
    r"|\b(?:is|are|was|were|é|são) (?:an? )?(?:fake|false|fals[oa]s?)\b|^(?:fake|false|falso)[:!]"
    r"|\bnão (?:disse|mostra|anunciou|afirmou|postou|é verdade)\b",
    re.IGNORECASE,
)
_VERDICT = re.compile(
    r"\b(?:fact|falsely|hoax|deepfake|doctored|misleading|debunked|satire"
    r"|(?:fake|false) (?:news|claim|video|clip|photo|image|quote|post|tweet|story|screenshot)s?"
    r"|boato|enganos[oa]s?|enganam?|checagem|montagem)\b"
)
# Ordinary reports have these too: rebels claim an attack, a fake doctor is jailed, a video shows a bridge falling.
_HEARSAY = re.compile(
    r"\b(?:claims?|fake|false|fals[oa]|rumou?r|viral|meme|(?:v[ií]deo|photo|foto|image[mn]?)s? (?:shows?|mostram?))\b"
)

STOCK_WORDS = frozenset(
    "fact check checked claim claims claimed false falsely fake hoax misleading debunked doctored deepfake "  # noqa: SIM905
    "edited altered manipulated generated artificial intelligence ai viral rumor rumour meme post posts posted shared "
    "circulating online social media facebook instagram tiktok twitter whatsapp users thousands times video clip photo "
    "image falso falsa boato enganoso enganosa enganosos enganosas engana enganam checagem montagem manipulado "
    "inteligência publicação publicações postagem postagens conteúdo circula circulam redes sociais milhares "
    "compartilhamentos vídeo foto imagem".split()
)


class Check(IntEnum):
    """How surely an article is a fact check."""

    NO = 0
    PERHAPS = 1
    SURELY = 2


def check_of(headline: str, first_words: str) -> Check:
    """`first_words` are the article's first content words, in lower case."""
    if _YES_OR_NO.match(headline) or _DENIAL.search(headline) or _VERDICT.search(first_words):
        return Check.SURELY
    return Check.PERHAPS if _HEARSAY.search(first_words) else Check.NO
