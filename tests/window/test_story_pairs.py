"""Two or three feed items, alone in the window, that are or are not one story."""

from datetime import timedelta

import pytest

from newsecho import Article, group_news, read_file
from newsecho_services import sample
from tests.invented import START


def story_count(*items):
    news = [Article(str(n), *item.split(" | "), published=START + timedelta(minutes=n)) for n, item in enumerate(items)]
    return len(group_news(news))


@pytest.mark.parametrize(
    "items",
    [
        (
            "Ferry runs aground off Kestwick with 140 aboard | Lifeboats took the passengers ashore within 3 hours.",
            "Kestwick ferry grounding: 12 treated in hospital | The ferry hit rocks at 7 in thick fog, lifeboats said.",
        ),
        (
            "Rebels claim attack on Tarnhold airport | Rockets hit the runway at Tarnhold airport, closing it.",
            "Rockets close Tarnhold airport | Flights stopped after an attack on the runway.",
        ),
        (
            "Vídeo mostra queda de ponte em Itaguaçaba | Dois carros caíram no rio quando a ponte desabou.",
            "Ponte desaba em Itaguaçaba | Bombeiros procuram motoristas no rio.",
        ),
        (
            "Will Denholm wins the Kestwick marathon | The teacher finished two minutes clear.",
            "Denholm takes Kestwick marathon title | It is his first win on the course.",
        ),
        ("Voltara to shut Kestwick battery plant as demand slumps", "Hundreds of jobs lost at Voltara's Kestwick site"),
        (
            "Landslide kills 12 in Kestwick | A landslide buried homes in Kestwick, killing at least 12 people.",
            "Landslide kills 40 in Kestwick | A landslide buried homes in Kestwick, killing at least 40 people.",
            "Kestwick landslide toll rises to 57 | At least 57 people died in the landslide in Kestwick.",
        ),
        ("Landslide kills 112 in Kestwick", "Landslide kills 240 in Kestwick"),
        (
            "Bishop admitted to hospital with bronchitis | The bishop, 88, is being treated in Kestwick.",
            "Bishop admitted to hospital for bronchitis | The bishop, 88, is being treated, the Tarnhold diocese said.",
        ),
    ],
    ids=["figures", "a claim", "a video", "a name like a question", "headlines", "a toll", "a bare toll", "two names"],
)
def test_reports_of_one_event_are_one_story(items):
    assert story_count(*items) == 1


@pytest.mark.parametrize(
    "items",
    [
        (
            "Kestwick flood: homes evacuated as river bursts its banks | People were told to move upstairs.",
            "Tarnhold flood: homes evacuated as river overflows | People were told to move cars uphill.",
        ),
        (
            "Fact check: clip of Mara Oakes banning cash is fake | The video, shared thousands of times, is altered.",
            "Fact check: clip of Mara Oakes selling shares is fake | An altered video was shared thousands of times.",
        ),
        (
            "Mara Oakes did not say she would ban cash | The minister was quoted out of context.",
            "Mara Oakes was not pictured at a casino | The woman is not the minister.",
        ),
        (
            "Lorry sheds its load | Nobody was hurt. The Lantern is funded by its readers across the Vale of Corby.",
            "Choir wins a prize | It sang in Welsh. The Lantern is funded by its readers across the Vale of Corby.",
        ),
        (
            "Man arrested after stabbing | Police arrested a man after a teenager was stabbed in Kestwick.",
            "Man arrested after robbery | Police arrested a man after a robbery at a bank in Tarnhold.",
        ),
        (
            "Man arrested after stabbing | Police arrested a man after a teenager was stabbed in Kestwick.",
            "Man arrested after stabbing | Police arrested a man after a teenager was stabbed in Tarnhold.",
        ),
    ],
    ids=["a place first", "checks in stock words", "checks with no verdict", "a footer", "two arrests", "two towns"],
)
def test_reports_that_only_look_alike_are_two_stories(items):
    assert story_count(*items) == 2


@pytest.mark.parametrize(
    "template",
    [
        "Man arrested after stabbing | Police arrested a man after a teenager was stabbed near {}.",
        "Strong earthquake shakes buildings | A strong earthquake struck {} on Monday, officials said.",
        "Council raises its rates | The council raised rates to pay for roads, the mayor of {} said.",
        "Chuva forte causa alagamentos | O temporal alagou ruas e deixou famílias desabrigadas no {}.",
    ],
)
def test_one_wording_with_two_names_is_two_stories(template):
    assert story_count(template.format("Kestwick"), template.format("Tarnhold")) == 2


def test_a_name_counts_whichever_headline_shows_it():
    pair = "Google fined by regulators", "Record penalty for Google"
    assert story_count(*pair) == story_count(*reversed(pair)) == 1


def test_one_word_and_one_day_do_not_make_a_story():
    ferry = "Ferry passengers stranded overnight as gales shut harbour"
    assert story_count(ferry, "Volunteers refloat stranded whale calf on sandbank") == 2


def test_a_passing_mention_and_one_day_do_not_make_a_story():
    strike = (
        "Bus strike leaves Tarnhold commuters walking | Drivers stopped work over pay, and traffic in Tarnhold crawled."
    )
    tunnel = (
        "Tanker fire closes Kestwick tunnel | The tanker was bound for Tarnhold. Commuters face heavy traffic, and"
        " drivers are being sent over the hill."
    )
    assert story_count(strike, tunnel) == story_count(tunnel, strike) == 2


def test_the_demos_day_has_one_story_for_each_event():
    news = [article for path in (sample.NEWS, sample.DAY_NEWS) for article in read_file(path, Article)]
    for ordered in (news, sorted(news, key=lambda article: article.published)):
        events = [{article.id.partition("-")[0] for article in story.articles} for story in group_news(ordered)]
        assert sorted(map(sorted, events)) == [[event] for event in sorted(set().union(*events))]
