"""The names under which exports hold each field of a record."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

# In order of preference, spelled as `_simplified` leaves them.
_TIMES = "datetime timestamp date datahora dataehora datadepublicacao datapublicacao publicadoem data time"
_LINKS = "url link permalink"
_LANGUAGES = "lang language languagecode idioma lingua"
_DELETED = "deleted isdeleted excluido apagado"
POST_NAMES = {
    "id": "idstr id postid tweetid statusid messageid mentionid resourceid documentid iddopost iddotweet "
    f"iddapublicacao identificador codigo uri posturl tweeturl tweetpermalink {_LINKS}",
    "text": "fulltext text posttext tweettext rawcontent content tweet body message post texto "
    "textodopost conteudo mensagem publicacao postagem caption hitsentence snippet",
    "created_at": "createdat created createdtime createdutc postedat postcreated postdate publishedat "
    f"published criadoem datadecriacao {_TIMES}",
    "lang": _LANGUAGES,
    "author": "author authorid userid username screenname handle user authorname influencer autor usuario",
    "urls": f"urls expandedurls expandedurl urlsexpandedurl links outlinks entitiesurls {_LINKS}",
    "deleted": _DELETED,
    "edited_at": "editedat editedunixtime edited editedon editedtime editdate editeddate lasteditedat editadoem",
    "until": "createduntil",
}
ARTICLE_NAMES = {
    "id": f"id articleid newsid documentid guid uuid iddanoticia identificador codigo articleurl {_LINKS}",
    "title": "title headline articletitle titulo manchete",
    "text": "fulltext text articletext body content contenttext contenthtml maintext article texto conteudo corpo "
    "summary description abstract openingtext snippet resumo descricao",
    "published": "published publishedat publisheddate publishdate pubdate datepublished publicationdate "
    f"datepublish createdat seendate {_TIMES}",
    "url": f"url articleurl weburl {_LINKS}",
    "source": "source sourcename outlet publisher publication medianame domain fonte veiculo",
    "lang": _LANGUAGES,
    "deleted": _DELETED,
    "until": "publisheduntil",
}
# A column that holds the time of day, where another holds the date.
_CLOCK_NAMES = "time hora horario"
_ALL_NAMES = frozenset(" ".join([*POST_NAMES.values(), *ARTICLE_NAMES.values(), _CLOCK_NAMES]).split())
_LONGEST_NAME = 200
_REMARK = re.compile(r"\(([^()]*)\)\s*$")


def find_fields(keys: Iterable[str], usual: Mapping[str, str], named: Mapping[str, str]) -> dict[str, list[str]]:
    """For each field, the keys that may hold it, best first. A field that the user named has only that."""
    by_name: dict[str, list[str]] = {}
    for key in keys:
        by_name.setdefault(_simplified(key[:_LONGEST_NAME]), []).append(key)
    found = {field: by_name.get(_simplified(column), [])[:1] for field, column in named.items() if field in usual}
    taken = {key for keys in found.values() for key in keys}
    for field, names in (*usual.items(), ("clock", _CLOCK_NAMES)):
        if field not in found:
            candidates = [key for name in names.split() for key in by_name.get(name, ()) if key not in taken]
            # The plain form's own name wins over a look-alike such as `_id`.
            found[field] = sorted(candidates, key=lambda key: field != "text" and key not in (field, "id_str"))
    return found


def telling_keys(keys: Iterable[str], named: Mapping[str, str]) -> tuple[str, ...]:
    """Those that may hold some field of a post or an article."""
    names = _ALL_NAMES.union(map(_simplified, named.values())) if named else _ALL_NAMES
    return tuple([key for key in keys if _simplified(key[:_LONGEST_NAME]) in names])


def remark_of(key: str) -> str:
    """What a name such as `Date (GMT-3)` has in brackets."""
    found = _REMARK.search(key)
    return found[1] if found else ""


@lru_cache(4096)
def _simplified(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", _REMARK.sub("", name).casefold())))
