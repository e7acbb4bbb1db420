"""An article's own words, without the outlet's name that feeds and page titles put around them."""

import re
import unicodedata
from collections.abc import Iterable

from newsecho.core.records import Article
from newsecho.text.capitals import is_prose
from newsecho.text.links import host_of, outlet_name
from newsecho.text.stop_words import STOP_WORDS

_SEPARATOR = re.compile(r"(\s(?:--?|[–—•·»]|::?)\s|\s?[|｜]\s?)")
# Every separator has one of these, which are several times quicker to look for.
_MARK = re.compile("[-–—•·»:|｜]")
_DOMAIN = re.compile(
    r"[\w-]+(?:\.[\w-]+)*\.(?:com|org|net|news|info|tv|co\.[a-z]{2}|com\.[a-z]{2}|ca|de|fr|ie|pt)", re.I
)
_FIRST_ON = r" (?:post|article) .{1,300} (?:appeared first on|first appeared on|apareceu primeiro em) .{1,80}\Z"
_MORE = r"(?:\.\.\.|…| »)\Z"
# Each choice opens with a plain letter, so that the search can skip to those letters.
_FOOTER = re.compile(f"The{_FIRST_ON}|O{_FIRST_ON}|Continue reading{_MORE}|Read more{_MORE}|Leia mais{_MORE}")
# News may open with an order too. Then it mostly says who gave it: "Join our strike, union tells members".
_SPEAKER = (
    r"[^.!\n]{0,120}, [^.!\n]{0,60}\b(?<!your )(?:says?|said|tells?(?! us)|told|warn(?:s|ed)?|urge[sd]?|advise[sd]?"
    r"|according to|diz(?:em)?|disse|afirm(?:am?|ou)|avisam?|pedem?)\b"
)
# The commoner orders are an outlet's only with a word of its trade.
_TRADE = r"\b(?:our|newsletters?|news|headlines|updates|alerts|inbox|noss[oa]s?|canal|perfil|[nN]ot[ií]cias)\b"
# A sentence that asks the reader to do something for the outlet.
_APPEAL = re.compile(
    r"(?:Subscribe (?:to|now|for|here|today)|Follow us|Click here|Tap here|Read the full|Clique (?:aqui|e|para)"
    r"|Siga-nos|Sign up (?:here|now)(?=[.!]|$)|Download the \w+(?: \w+){0,3} app|Baixe o (?:app|aplicativo) d[oa]"
    r"|Assine (?:[ao] [A-Z]\w*|já|agora|aqui)"
    r"|(?:Sign up|Download|Join|Get (?=our|the latest)|Siga|Assine|Inscreva-se|Receba|Participe|Baixe)"
    rf"(?=[^.!\n]{{0,120}}?{_TRADE}))\b(?!{_SPEAKER}).{{0,200}}?(?:[.!](?!\S)|$)",
    re.MULTILINE,
)
_FOOTER_WITHIN = 450
_LONGEST_TITLE = 1000
_LONGEST_NAME = 7
_LONGEST_SECTION = 2
# A headline of so many words is whole without what a dash sets off.
_WHOLE_HEADLINE = 5
# Not shouted, and not a speaker such as "Bank's Ruiz" or "Polish PM".
_PLAIN_NAME = re.compile(r"(?=.*[a-z])[\w .&-]+\w(?<! PM)")
_DATE = re.compile(r"\d{1,4}([./-])\d\d?\1\d{2,4}")


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Words that end an outlet's name and hardly ever a headline, and those that may do either.
_MASTHEADS = _set(
    "herald gazette tribune chronicle times journal news telegraph courier observer inquirer enquirer examiner "
    "dispatch sentinel bulletin advertiser guardian magazine newspaper newswire noticias insider messenger bugle "
    "clarion advocate intelligencer picayune"
)
_EVERYDAY_MASTHEADS = _set(
    "post mail star sun today standard express record review press mirror globe daily weekly online radio tv live "
    "wire echo independent monitor register ledger reporter mercury argus citizen leader beacon bee sport sports"
)
_OPENERS = _set("folha jornal diario correio gazeta tribuna revista portal radio agencia")
_EDITIONS = _set("the daily evening morning sunday weekly")
_JOINERS = _set("the of and on de do da dos das e o a el la le")
# "Good News" and "Hard Times" are no outlets.
_QUALIFIERS = _set("good bad great big fake sad hard tough best worst more latest old two three four five many")
_NOT_IN_NAMES = _QUALIFIERS | (STOP_WORDS - _JOINERS - {"us"})
_WELL_KNOWN = _set(
    "reuters ap afp associatedpress bbc cnn npr pbs cnbc msnbc cbs nbc cbc abc itv sky fox dw rfi france24 aljazeera "
    "aljazeeraenglish bloomberg politico axios forbes newsweek economist wsj ft nyt washingtonpost usatoday huffpost "
    "yahoo yahoofinance msn espn euronews techcrunch arstechnica verge marketwatch snopes politifact "
    "g1 uol r7 oglobo estadao cnnbrasil bbcnewsbrasil poder360 metropoles cartacapital valoreconomico elpais lemonde"
)


def headline_of(article: Article) -> str:
    """The title less the outlet's name."""
    return without_outlet(article.title, (article.source, article.url))


def content_of(article: Article) -> tuple[str, str]:
    """The headline and the body, less what the outlet adds to every article and the body's copy of the headline."""
    headline, body = headline_of(article), article.text
    for copy in filter(None, (article.title, headline)):
        if body.startswith(copy):
            rest = body[len(copy) :]
            # An aggregator's summary is the headline and the outlet, again.
            if headline != article.title and _squashed(rest[:_LONGEST_TITLE]) in _squashed(article.title):
                return headline, ""
            if rest.startswith("\n"):
                body = rest
                break
    if footer := _FOOTER.search(body, max(len(body) - _FOOTER_WITHIN, 0)):
        body = body[: footer.start()].rstrip()
    return headline, (body[:-_FOOTER_WITHIN] + _APPEAL.sub("", body[-_FOOTER_WITHIN:])).strip()


def without_outlet(title: str, known_as: Iterable[str | None] = ()) -> str:
    """The title less an outlet's name at either end. `known_as` has the outlet's names and links, if any are known.

    A dash alone proves nothing, as in "Talks have failed - Kremlin": what it sets off must be the article's own
    outlet, be named as outlets are, or be a name of several words after a whole headline.
    """
    if len(title) > _LONGEST_TITLE or not _MARK.search(title):
        return title
    # Parts and separators in turn.
    parts = _SEPARATOR.split(title)
    if len(parts) == 1 and ": " not in title:
        return title
    names = [_names_in(one[:_LONGEST_TITLE]) for one in known_as if one]
    own = {name for main, _ in names for name in main}
    # A subdomain may be a blog's name. But it may be a place or a topic, and those open headlines.
    own_or_subdomain = own.union(*(subdomains for _, subdomains in names))
    while len(parts) > 1:
        before, after = "".join(parts[:-2]), "".join(parts[2:])
        if _is_ending(parts[-1], before, own_or_subdomain) or ("|" in parts[-2] and _is_section(parts[-1], before)):
            del parts[-2:]
        elif len(parts) > 3 and _is_section(parts[-1], parts[0]) and _is_ending(parts[-3], parts[0], own):
            del parts[-4:]
        elif _is_outlet(parts[0], after, own) and ("|" in parts[1] or not _may_be_subject(parts[0], own)):
            del parts[:2]
        else:
            break
    headline = "".join(parts)
    label, _, rest = headline.partition(": ")
    return rest if rest.strip() and _is_own(label, own) else headline


def _names_in(source: str) -> tuple[list[str], list[str]]:
    """An outlet's name or the ways to write its site, and its subdomains."""
    if "/" not in source and not _DOMAIN.fullmatch(source) and (" " in source or "." not in source):
        return [_squashed(name) for name in (source, *_SEPARATOR.split(source)[::2])], []
    host = host_of(source)
    site = outlet_name(host)
    *subdomains, name = (host.rpartition(".")[0] if site == host else site).split(".")
    return [_squashed(host), _squashed(name)], list(map(_squashed, subdomains))


def _may_be_subject(opening: str, own: set[str]) -> bool:
    """A headline can open with what it is about, as in "Royal Mail - strikes ahead" or "Yahoo - jobs cut"."""
    return not (_is_own(opening, own) or _plain(opening).split()[-1] in _MASTHEADS)


def _is_own(part: str, own: set[str]) -> bool:
    words = _plain(part).split()
    if len(words) > 2 and "".join(word[0] for word in words if word not in _JOINERS) in own:
        return _is_capitalised(part)
    while words and "".join(words).removeprefix("the") not in own:
        if words.pop() not in _MASTHEADS | _EVERYDAY_MASTHEADS:
            return False
    return bool(words)


def _is_ending(part: str, rest: str, own: set[str]) -> bool:
    """No list has every outlet. So a place or a speaker may be taken for one, but a text mostly has those too."""
    if _is_outlet(part, rest, own):
        return True
    words = _plain(part).split()
    is_name = 1 < len(words) <= _LONGEST_NAME and _is_capitalised(part) and _PLAIN_NAME.fullmatch(part)
    stands_out = is_name and _NOT_IN_NAMES.isdisjoint(words) and is_prose(rest)
    return len(rest.split()) >= _WHOLE_HEADLINE and (stands_out or bool(_DATE.fullmatch(part)))


def _is_outlet(part: str, rest: str, own: set[str]) -> bool:
    if not rest.strip():
        return False
    if _is_own(part, own):
        return True
    words = _plain(part).split()
    if not 0 < len(words) <= _LONGEST_NAME or len(rest.split()) < 2:
        return False
    if _DOMAIN.fullmatch(part.strip()) or _squashed(part) in _WELL_KNOWN:
        return True
    if not _is_capitalised(part) or any(word in _NOT_IN_NAMES for word in words[:-1]):
        return False
    # "The Times of India" ends with its place.
    masthead = words[words.index("of") - 1] if "of" in words[1:] else words[-1]
    if masthead in _MASTHEADS or (words[0] in _OPENERS and len(words) > 1):
        return True
    # Where the whole title is in capitals, they do not show a name.
    has_edition = not _EDITIONS.isdisjoint(words[:-1])
    return masthead in _EVERYDAY_MASTHEADS and len(words) > 1 and (has_edition or not _is_capitalised(rest))


def _is_section(part: str, rest: str) -> bool:
    """Writers do not use a bar, so a few words after one are the site's: its name, a section or a columnist."""
    count = len(part.split())
    is_name = count <= _LONGEST_NAME and _is_capitalised(part) and not _is_capitalised(rest)
    return (count <= _LONGEST_SECTION or is_name) and len(rest.split()) > count + 1


def _is_capitalised(text: str) -> bool:
    return not any(word[0].islower() and word not in STOP_WORDS for word in text.split())


def _plain(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold().replace("-", " "))
    return "".join([letter for letter in letters if letter.isalnum() or letter.isspace()])


def _squashed(text: str) -> str:
    return "".join(_plain(text).split()).removeprefix("the")
