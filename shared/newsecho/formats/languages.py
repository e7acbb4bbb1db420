"""Language tags as the networks and feeds give them."""

# Undetermined, several, and no words at all. X also uses the private range qaa-qtz for such posts.
_NO_LANGUAGE = frozenset({"", "und", "mul", "zxx", "art"})


def primary_language(tag: str | None) -> str | None:
    """`pt` for `pt-BR`, and None for a tag that names no language."""
    code = (tag or "").strip().lower().replace("_", "-").partition("-")[0]
    return None if code in _NO_LANGUAGE or (len(code) == 3 and "qaa" <= code <= "qtz") else code
