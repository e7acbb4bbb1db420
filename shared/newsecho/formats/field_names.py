"""The names under which exports hold each field of a record."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import takewhile

# In order of preference, spelled as `simplified` leaves them. Unix times come before the local ones beside them.
_TIMES = "timestamputc unixtimestamp dateunixtime datadepublicacao datadapublicacao datapublicacao publicadoem !"
# These do not say what happened then. It may be when the account was made, or when the row was collected.
_BARE_TIMES = "datetime timestamp date datahora dataehora data"
_LINKS = "url link permalink"
_LANGUAGES = "lang language languagecode idioma lingua"
_DELETED = "deleted isdeleted excluido apagado"
_ARTICLE_LINKS = f"articleurl weburl {_LINKS}"
POST_NAMES = {
    "id": "idstr id commentid postid tweetid statusid messageid mentionid resourceid documentid iddopost iddotweet "
    f"iddapublicacao identificador codigo uri posturl tweeturl tweetpermalink {_LINKS}",
    "text": "fulltext text posttext tweettext rawcontent content tweet body selftext message post texto "
    "textodopost conteudo mensagem publicacao postagem caption hitsentence snippet openingtext textoriginal "
    "commenttext videodescription desc",
    "title": "title subject headline titulo",
    "created_at": "createdat createdtime createdutc postedat postcreated postdate publishedat "
    f"published criadoem datadecriacao {_TIMES} created {_BARE_TIMES} takenat * time",
    "lang": f"{_LANGUAGES} originallangs langs",
    "author": "author authorid userid username screenname handle user authorname influencer autor usuario "
    "userdid fromid * pagename groupname channeltitle",
    "urls": "urls expandedurls expandedurl urlsexpandedurl links outlinks entitiesurls url link *",
    "entities": "entities entitiesstr",
    "deleted": _DELETED,
    "edited_at": "editedat editedunixtime edited editedon editedtime editdate editeddate lasteditedat editadoem",
    "until": "createduntil",
    # Where a post's title is its first sentence.
    "forum": "subreddit selftext body",
    "context": "context",
    "card_title": "cardtitle linktitle linktext",
    "card_description": "carddescription linkdescription",
    # Of the card, where there is one.
    "description": "description",
    "quoted_text": "quotedtext quotetext quotebody quotedtweettext quotedstatustext",
    "alt_text": "alttext alttexts mediaalttext mediaalttexts extalttext imagealt imagetext accessibilitycaption",
    # X's media objects, as JSON.
    "media": "attachmentsmedia",
    "reply_to": "inreplytostatusidstr inreplytostatusid inreplytotweetid inreplytoid replytoid replytostatusid "
    "replytomessageid referencedtweetsrepliedtoid totweetid toposturi parentcommentid parentid parentpostid replyto "
    "inreplyto",
    "quote_of": "quoteof quotedstatusidstr quotedstatusid quotedtweetid quotetweetid referencedtweetsquotedid "
    "quotedid quoteduri quoteid crosspostparent",
    "repost_of": "retweetedstatusidstr retweetedstatusid retweetedtweetid referencedtweetsretweetedid retweetedid "
    "retweetstatusid",
    # minet's `user_name` is a display name, so it comes last.
    "handle": "handle userhandle authorhandle screenname userscreenname authorscreenname twitterscreenname "
    "twitterhandle authorusername ownerusername acct username usuario",
    "permalink": "permalink posturl tweeturl statusurl tweetpermalink twitterurl",
    # The post's own address, unless it is a link that the post shares.
    "link": "url link",
    "likes": "likes likecount likescount favoritecount favouritecount favouritescount publicmetricslikecount "
    "twitterlikes nlikes diggcount curtidas",
    "reposts": "reposts repostcount retweets retweetcount reblogscount shares sharecount sharescount "
    "publicmetricsretweetcount twitterretweets nretweets numcrossposts forwards compartilhamentos",
    "followers": "followers followerscount followercount userfollowers userfollowerscount authorfollowers "
    "authorpublicmetricsfollowerscount twitterfollowers followersatposting seguidores",
    # Only Reddit has these, and only its score counts votes.
    "reddit": "subreddit selftext linkid",
    "score": "score",
}
SUMMARY_NAMES = "summary description abstract openingtext snippet resumo descricao leadparagraph excerpt hitsentence"
ARTICLE_NAMES = {
    "id": f"id articleid newsid documentid guid uuid iddanoticia identificador codigo {_ARTICLE_LINKS} storiesid uri *",
    "title": "title headline articletitle titulo manchete webtitle claimreviewed",
    "text": "fulltext text articletext body content contenttext contenthtml maintext article texto conteudo corpo "
    f"articlebody bodytext selftext {SUMMARY_NAMES}",
    "published": "published publishedat publisheddate publishdate pubdate datepublished publicationdate "
    f"datepublish createdat seendate {_TIMES} {_BARE_TIMES} * time",
    "url": f"url {_ARTICLE_LINKS} * documentidentifier",
    "canonical_url": "canonicalurl canonicallink",
    "source": "source sourcename outlet publisher publication medianame domain fonte veiculo sourcedomain "
    "sourcecommonname sourcetitle sitename site newspaper publishername outletname jornal",
    "lang": _LANGUAGES,
    "deleted": _DELETED,
    "until": "publisheduntil",
}
# What `*` stands for: names that can mean only one thing, however a tool puts them together.
# `!` stands for those of them that say whose time it is, or of what.
# A post's row may describe the article that it shares, and an article's row a tweet about it. WordPress says "post".
_OF_POST, _OF_ARTICLE = "(?:post|tweet|status|message|comment|item|web)?", "(?:post|article|story|item|web)?"
_MADE = "(?:created?|creation|published|publish|publication|pub|posted|posting|sent)"
_WHEN = "(?:date)?(?:timestamp|time|date|ts|epoch|unixtime|unix)"
_POST_TIME, _ARTICLE_TIME = (
    re.compile(
        rf"(?:local|utc|unix)?{own}(?:posted|{_MADE}(?:at|on|(?:at)?{_WHEN})|{_WHEN}(?:of)?(?:{_MADE}|post)?)"
        rf"(?:utc|gmt|iso|unix|ms|local)?|data(?:e?hora)?d[aeo](?:post|postagem|envio|{in_portuguese})"
    )
    for own, in_portuguese in ((_OF_POST, "tweet|mensagem"), (_OF_ARTICLE, "noticia|materia"))
)
_TELLING_TIME = re.compile(r"(?!posted$|.*local).*(?:post|tweet|status|message|comment|article|story|pub|sent)")
_AUTHOR = re.compile(
    rf"{_OF_POST}(?:twitter)?(?:author|user|account|from|fromuser|sender|poster|owner|postedby|creator)(?:meta)?"
    r"(?:idstr|id|did|handle|screenname|username|uniqueid|acct|name|displayname)?"
    r"|twitter(?:screenname|handle)|(?:nome|id)d[eo](?:autor|usuario)"
)
_SHARED_LINK = re.compile(
    r"(?:expanded|external|final|card|shared|outbound|resolved|unwound|article|embedded|destination|linked|attached"
    r"|linkattachment)(?:url|link)s?"
    r"|(?:url|link)s?(?:expanded|shared|url)"
)
_OWN_LINK = re.compile(r"(?:article|story|news|page|canonical|original|resolved|final)(?:url|link)|(?:url|link)da\w+")
_PATTERNS = {"created_at": _POST_TIME, "author": _AUTHOR, "urls": _SHARED_LINK} | {
    "published": _ARTICLE_TIME,
    "url": _OWN_LINK,
    "id": _OWN_LINK,
}
# A column that holds the time of day, where another holds the date.
_CLOCK_NAMES = "time hora horario postcreatedtime createdtime posttime tweettime publishedtime publishtime"
# These say whose zone it is.
_OWN_ZONES = "posttimezone tweettimezone createdattimezone datetimezone publishedtimezone"
_ZONE_NAMES = f"{_OWN_ZONES} timezone tz tzoffset timezoneoffset utcoffset fuso fusohorario"
# X has these two in an account's profile, and gives every time in UTC.
_PROFILE_ZONES = ("timezone", "utcoffset")
_DATE_PARTS = ("year ano", "month mes", "day dia", "hour hora", "minute minuto", "second segundo")
_ALL_NAMES = frozenset(
    " ".join([*POST_NAMES.values(), *ARTICLE_NAMES.values(), _CLOCK_NAMES, _ZONE_NAMES, *_DATE_PARTS]).split()
)
_UNDER_A_POST = re.compile(r"post(?!ed|er|ing)")
_LONGEST_NAME = 200
_REMARK = re.compile(r"\(([^()]*)\)\s*$")
# The fields of a post that hold the id of something else.
OTHER_IDS = ("author", "reply_to", "quote_of", "repost_of")


def find_fields(keys: Iterable[str], usual: Mapping[str, str], named: Mapping[str, str]) -> dict[str, list[str]]:
    """For each field, the keys that may hold it, best first. A field that the user named has only that."""
    by_name: dict[str, list[str]] = {}
    for key in keys:
        by_name.setdefault(simplified(key[:_LONGEST_NAME]), []).append(key)
    found = {field: by_name.get(simplified(column), [])[:1] for field, column in named.items() if field in usual}
    named_keys = dict(found)
    for field, names in (*usual.items(), ("clock", _CLOCK_NAMES), ("zone", _ZONE_NAMES)):
        if field not in found:
            taken = {key for other, keys in named_keys.items() if not _may_share(field, other) for key in keys}
            listed = _spelled_out(field, names.split(), by_name)
            candidates = [key for name in dict.fromkeys(listed) for key in by_name.get(name, ()) if key not in taken]
            # The plain form's own name wins over a look-alike such as `_id`.
            found[field] = sorted(candidates, key=lambda key: field != "text" and key not in (field, "id_str"))
    if "created_at" in usual and _are_comments(found):
        for field in ("created_at", "author"):
            found[field].sort(key=_rank_for_comment)
            if field not in named and not {"postid", "posturl"}.isdisjoint(by_name):
                # A table keeps these columns for the post's own row, if it has one.
                found[f"parents_{field}"] = of_post = [
                    key for key in found[field] if _UNDER_A_POST.match(simplified(key))
                ]
                found[field] = [key for key in found[field] if key not in of_post]
    found["date_parts"] = []
    for field in {"created_at", "published"} & usual.keys() - named.keys():
        found[field] = _with_utc_first(found[field])
        if set(found[field]) <= set(found["clock"]):
            found["date_parts"] = _date_parts(by_name)
            # The year's key stands for them all.
            found[field] += found["date_parts"][:1]
    found["doubtful_zone"] = [key for key in found["zone"] if "created_at" in usual and _may_be_accounts(key, found)]
    found["zone"] = [key for key in found["zone"] if key not in found["doubtful_zone"]]
    return found


def _may_share(field: str, other: str) -> bool:
    """A record's address or headline may also serve as its id."""
    if field == "id":
        return other in ("url", "permalink")
    return other == "id" and field in ("url", "canonical_url", "permalink", "link", "title")


def _spelled_out(field: str, listed: list[str], present: Iterable[str]) -> list[str]:
    if "*" not in listed:
        return listed
    others = [name for name in present if name not in listed and _PATTERNS[field].fullmatch(name)]
    others.sort(key=_is_second_best)
    telling = [name for name in others if _TELLING_TIME.match(name) and name not in _CLOCK_NAMES.split()]
    marks = {"*": others, "!": telling}
    return [name for one in listed for name in marks.get(one, [one])]


def _are_comments(found: Mapping[str, list[str]]) -> bool:
    return any(simplified(key).startswith("comment") for field in ("id", "text") for key in found[field][:1])


def _rank_for_comment(key: str) -> int:
    """Beside a comment, `post_date` is that of the post above it."""
    return 1 if _UNDER_A_POST.match(name := simplified(key)) else -name.startswith("comment")


def _may_be_accounts(zone: str, found: Mapping[str, list[str]]) -> bool:
    """Whether a zone beside a post may be its author's setting, which says nothing of how its time is written."""
    time = "".join(map(simplified, found["created_at"][:1]))
    if simplified(zone) in _OWN_ZONES.split() or "local" in time:
        return False
    if found["followers"] or any(simplified(key).endswith("screenname") for key in found["handle"]):
        return True
    # As twint writes it: the date, the time of day and the zone of both.
    if found["date_parts"] or (found["clock"] and set(found["created_at"]) - set(found["clock"])):
        return False
    return "created" in time or bool(found["author"] and simplified(zone) in _PROFILE_ZONES)


def _with_utc_first(keys: list[str]) -> list[str]:
    """Beside `date_gmt`, `date` is a local time."""
    by_name = {simplified(key): key for key in keys}
    ordered = [by_name.get(simplified(key) + zone) if zone else key for key in keys for zone in ("utc", "gmt", "")]
    return list(dict.fromkeys(filter(None, ordered)))


def _date_parts(by_name: Mapping[str, list[str]]) -> list[str]:
    """The keys of the year, the month, the day and as much of the time as there is, or none."""
    keys = (next((by_name[name][0] for name in names.split() if name in by_name), "") for names in _DATE_PARTS)
    parts = list(takewhile(bool, keys))
    return parts if len(parts) >= 3 else []


def id_columns(keys: Iterable[str], named: Mapping[str, str]) -> set[str]:
    """The keys that may hold the id of a record, of its author or of its parent."""
    keys = list(keys)
    fields = find_fields(keys, POST_NAMES, named)
    others = [key for field in OTHER_IDS for key in fields.get(field, ())]
    return {*fields["id"], *others, *find_fields(keys, ARTICLE_NAMES, named)["id"]}


def telling_keys(keys: Iterable[str], named: Mapping[str, str]) -> tuple[str, ...]:
    """Those that may hold some field of a post or an article."""
    names = set(map(simplified, named.values()))
    return tuple([key for key in keys if _is_usual(name := simplified(key[:_LONGEST_NAME])) or name in names])


def is_guess(key: str, names: str) -> bool:
    """Whether only its build, and no list of names, says what a key holds. `posted` may well hold "yes"."""
    return simplified(key) not in names.split()


def remark_of(key: str) -> str:
    """What a name such as `Date (GMT-3)` has in brackets."""
    found = _REMARK.search(key)
    return found[1] if found else ""


@lru_cache(4096)
def simplified(name: str) -> str:
    """A name without case, accents, spaces, punctuation or a remark in brackets."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", _REMARK.sub("", name).casefold())))


def _is_second_best(name: str) -> bool:
    """People share a display name and change it, and a local time needs its zone."""
    return "local" in name or (name.endswith("name") and not name.endswith(("screenname", "username")))


@lru_cache(4096)
def _is_usual(name: str) -> bool:
    return name in _ALL_NAMES or any(pattern.fullmatch(name) for pattern in _PATTERNS.values())
