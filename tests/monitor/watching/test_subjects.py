import pytest

from newsecho.core.errors import InputError
from newsecho.core.records import Article
from newsecho.monitor.monitor import Monitor
from newsecho.monitor.rules import Rule
from newsecho.monitor.watching.names import names_in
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


@pytest.mark.parametrize("written", [str, str.lower, str.upper, str.title, str.capitalize])
@pytest.mark.parametrize(
    ("sentence", "found", "not_found"),
    [
        (
            "The gas leak in Bristol",
            ["smell of gas all over Bristol", "bristol leak is fixed"],
            ["gas leak in Denver", "another gas leak", "off to Bristol"],
        ),
        ("Glasgow bus strike", ["no bus in Glasgow today"], ["bus strike in Cardiff", "Glasgow is sunny"]),
        ("Power cut in New York", ["no power in New York", "#NewYork power"], ["power cut in New Delhi", "New York!"]),
        ("Airbus job cuts", ["Airbus to shed jobs"], ["job cuts at Siemens"]),
        ("Greve de ônibus em Campinas", ["sem ônibus em campinas"], ["greve de ônibus em Recife"]),
        ("Falta de luz em São Carlos", ["sem luz em Sao Carlos"], ["falta de luz em São Luís", "Carlos: falta de luz"]),
        (
            "Broken sewer floods homes and closes schools in Sheffield",
            ["sewer floods our homes in Sheffield", "a broken sewer has flooded homes"],
            ["broken sewer floods homes and closes schools in Dublin"],
        ),
    ],
)
def test_a_sentences_names_decide_however_it_is_written(written, sentence, found, not_found):
    assert [text for text in found + not_found if is_about(Subject(written(sentence)), text)] == found


@pytest.mark.parametrize(
    ("sentence", "found", "not_found"),
    [
        (
            "Airbus delays deliveries in Toulouse",
            ["Airbus delays deliveries"],
            ["Safran delays deliveries in Toulouse"],
        ),
        ("Nokia announces hundreds of job cuts", ["Nokia job cuts"], ["Ericsson announces hundreds of job cuts"]),
        ("Angela Merkel resigns", ["Merkel has resigned"], ["Scholz resigns", "Angela Merkel in a hat"]),
        ("Angela Merkel", ["angela merkel"], ["Angela Lansbury"]),
    ],
)
def test_another_firm_or_person_makes_it_another_event(sentence, found, not_found):
    assert [text for text in found + not_found if is_about(Subject(sentence), text)] == found


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Storms close roads on Friday", []),
        ("Town in need of water", []),
        ("Protesto no Rio de Janeiro contra a CEDAE", ["rio de janeiro", "cedae"]),
        ("Floods hit Bath, Wells and The Hague. Roads are shut", ["bath", "wells", "hague"]),
        ("floods in bath today", ["bath"]),
    ],
)
def test_names_show_by_capitals_by_what_they_follow_or_by_their_form(text, names):
    assert [" ".join(name.words) for name in names_in(text)] == names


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
