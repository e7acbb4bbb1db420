import pytest

from newsecho.core.errors import InputError
from newsecho.core.records import Article
from newsecho.monitor.monitor import Monitor
from newsecho.monitor.rules import Rule
from newsecho.monitor.watching.sieve import Sieve
from newsecho.monitor.watching.subject import Subject
from newsecho.monitor.watching.watch import Watch, WatchRecord
from tests.monitor.made_up import later_clock


def is_about(subject, text):
    return any(Sieve([Watch(WatchRecord("w", "w", subject, 0), Monitor(later_clock()))]).sift(["", text, "unrelated"]))


@pytest.mark.parametrize(
    ("phrase", "found", "not_found"),
    [
        ("flood", ["FLOODS!", "it's flooding", "#flood", "#BigFlood"], ["floodlight", "https://a.example/flood"]),
        ("drinking water", ["no drinking  water", "#drinkingwater"], ["water for drinking", "drinking no water"]),
        ("Brindlemoor", ["Brindlemoor's", "#brindlemoorwater", "#savebrindlemoor"], ["@brindlemoor hi", "brindle"]),
        ("Ana Quillfeather", ["#anaquillfeather", "#Ana_Quillfeather", "ana quillfeather,"], ["Quillfeather"]),
        ("The Who", ["saw the Who live"], ["who is the one"]),
        ("ele não", ["Ele nao!", "#EleNão"], ["não, ele sim"]),
        ("@Mayor_Ana", ["@mayor_ana why?", "RT @Mayor_Ana: hi", "ask (@mayor_ana)."], ["mayor ana", "@mayor_anabel"]),
        ("#SaveThePier", ["#savethepier", "save the pier"], ["the pier"]),
        ("eleição", ["ELEICAO", "as eleições", "#Eleições2026"], ["eleitor"]),
        ("hospitais", ["o hospital"], ["hospedagem"]),
        ("barragem", ["barragens"], ["barra"]),
        ("vereador", ["vereadores", "a vereadora"], ["verão"]),
        ("desabar", ["desabou", "desabaram", "prédio desaba"], ["desabafo"]),
        ("falta d'água", ["Falta d’agua de novo"], ["falta luz"]),
        ("porto", ["portos"], ["porta"]),
        ("gum", ["gums"], ["guns"]),
    ],
)
def test_a_phrase_is_found_whatever_its_case_accents_inflection_or_hashtag(phrase, found, not_found):
    assert [text for text in found + not_found if is_about(Subject(words=(phrase,)), text)] == found


@pytest.mark.parametrize(
    ("subject", "found", "not_found"),
    [
        (
            Subject(words=("flood", "storm"), all_words=("bridge", "road"), without_words=("film",)),
            ["storm shuts road and bridge", "floods on the bridge road"],
            ["storm shuts the bridge", "road bridge shut", "a film of the storm on the road bridge"],
        ),
        (
            Subject("The water outage in Brindlemoor"),
            ["no water in Brindlemoor again", "#BrindlemoorOutage"],
            ["water outage in London", "lovely day in Brindlemoor", "the water is in the"],
        ),
        (
            Subject("Rompimento da barragem em Valdouro", without_words=("simulado",)),
            ["a barragem de valdouro rompeu", "barragens de Valdouro"],
            ["visitei Valdouro", "simulado na barragem de Valdouro"],
        ),
        (
            Subject("Cargo ship hits the Harbour Bridge in Eastwick"),
            ["a ship hit the bridge!", f"{'so ' * 40}a cargo ship in Eastwick"],
            ["my cargo is on a ship", "the Harbour Bridge by night", f"{'so ' * 40}a ship hit the bridge!"],
        ),
        (Subject("10 hurt as 20 cars crash in Eastwick"), ["Eastwick crash, cars everywhere"], ["open from 10 to 20"]),
        (Subject("Brindlemoor"), ["in Brindlemoor"], ["in London"]),
    ],
)
def test_a_post_must_meet_every_condition(subject, found, not_found):
    assert [text for text in found + not_found if is_about(subject, text)] == found


@pytest.mark.parametrize(
    ("subject", "cause"),
    [
        (Subject(without_words=("film",)), "needs a sentence, or words"),
        (Subject("what is it about"), "say nothing of a subject"),
        (Subject(words=("🔥",)), "has no word to look for"),
    ],
)
def test_a_subject_with_nothing_to_look_for_is_refused(subject, cause):
    with pytest.raises(InputError, match=cause):
        is_about(subject, "")


def test_a_rules_words_are_inflected_in_the_same_way():
    articles = [Article("a", "Eleições têm fila", extra={"verdict": "true"}), Article("b", "Eleitor vota")]
    assert Rule("votes", words=("eleição",)).covered(articles) == articles[:1]
