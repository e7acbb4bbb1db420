import pytest

from newsecho import Article, Post
from newsecho.text.outlets import content_of, without_outlet
from tests.invented import SAMPLE_NEWS, matcher_of

HEADLINE = "Ferry strike leaves islanders without mail"


@pytest.mark.parametrize(
    ("form", "known_as"),
    [
        ("{} - Northby Evening Courier", None),
        ("{} – The Northby Post", None),
        ("{} — Reuters", "https://aggregator.example/1"),
        ("{} - The Times of Northby", None),
        ("{} - northby.co.uk", None),
        ("{} - Folha de Northby", None),
        ("{} - Northby Valley Lantern", "https://nvl.example/a"),
        ("{} - Northby Lantern - Transport", "Northby Lantern"),
        ("{} - 20/01/2027 - Cotidiano - Lantern", "lantern.example"),
        ("{} – Lantern – 01/20/2027", "Lantern"),
        ("{} : Lantern", "Lantern"),
        ("{} | Lantern", None),
        ("{} | UK news | The Lantern", None),
        ("{} - Lantern", "The Lantern"),
        ("{} - the lantern", "https://www.thelantern.example/a"),
        ("{} :: Lantern Online", "lantern.example"),
        ("Northby Tribune | {}", None),
        ("BBC News - {}", None),
        ("Lantern: {}", "Lantern"),
    ],
)
def test_an_outlet_at_either_end_is_cut(form, known_as):
    assert without_outlet(form.format(HEADLINE), [known_as]) == HEADLINE
    assert without_outlet(form.format(HEADLINE.title()), [known_as]) == HEADLINE.title()


@pytest.mark.parametrize(
    "title",
    [
        "Talks have failed - Kremlin",
        "Ferry strike ends - and islanders cheer",
        "Northby 2 - 1 Port Alder",
        "Flood warning - Port Alder",
        "Rates Fall Again - Good News",
        "Actor Dies At 40 – Former Child Star",
        "Heat Wave Returns - Stay Out Of The Sun",
        "Ferry Strike - What We Know Today",
        "Northby Tribune closes after 90 years - staff told by email",
        "Northby Tribune: last edition goes to press",
        "Live | Ferry strike leaves islanders without mail",
        "Northby Tribune",
        "Royal Mail - strikes to hit parcels",
        "Yahoo - a fifth of jobs to go",
    ],
)
@pytest.mark.parametrize("known_as", [None, "https://lantern.example/a"])
def test_a_headline_with_a_dash_of_its_own_is_whole(title, known_as):
    assert without_outlet(title, [known_as]) == title
    assert without_outlet(f"{title} - Northby Courier", [known_as]) == title


@pytest.mark.parametrize("name", ["Northby Lantern", "The Lantern", "Voz de Northby", "Lantern News Northby"])
def test_a_name_of_several_words_after_a_whole_headline_is_cut(name):
    assert without_outlet(f"{HEADLINE} - {name}") == HEADLINE


def test_an_aggregators_bare_headline_loses_its_outlet():
    assert content_of(Article("a", f"{HEADLINE} - Eastwick Lantern", source="Top stories")) == (HEADLINE, "")


def test_a_subdomain_is_an_outlet_only_at_the_end():
    for site in ("https://northby.lantern.example/a", "https://northby.lantern.co.uk/a"):
        assert without_outlet(f"Northby: {HEADLINE}", [site]) == f"Northby: {HEADLINE}"
        assert without_outlet(f"Lantern: {HEADLINE} - Northby", [site]) == HEADLINE


@pytest.mark.parametrize(
    ("text", "body"),
    [
        (f"{HEADLINE} Northby Courier", ""),
        (f"{HEADLINE}\nCrews walked out.", "Crews walked out."),
        (f"{HEADLINE} for a week.", f"{HEADLINE} for a week."),
        (f"Crews walked out.\nThe post {HEADLINE} appeared first on Northby Courier.", "Crews walked out."),
        ("Crews walked out. Continue reading...", "Crews walked out."),
        ("Crews walked out. Subscribe to the Courier at courier.example today.", "Crews walked out."),
        ("Clique aqui para seguir o nosso canal. A balsa parou.", "A balsa parou."),
        ("Crews walked out. Sign up for the Lantern's free newsletter.", "Crews walked out."),
        ("A balsa parou. Receba as notícias de Northby no celular.", "A balsa parou."),
        (
            "Get the latest booster before December, doctors say.",
            "Get the latest booster before December, doctors say.",
        ),
        ("Sign up now or lose your vote, councils warn.", "Sign up now or lose your vote, councils warn."),
        ("A balsa parou. Assine a Folha.", "A balsa parou."),
        ("A balsa parou. Inscreva-se em nossa newsletter.", "A balsa parou."),
        ("Crews walked out. Sign up for breaking news alerts.", "Crews walked out."),
        ("Crews walked out. Subscribe to our newsletter, and have your say.", "Crews walked out."),
        ("Baixe o aplicativo Bolsa para sacar.", "Baixe o aplicativo Bolsa para sacar."),
        ("Get the latest booster before winter.", "Get the latest booster before winter."),
        ("Crews walked out. Download the Lantern Sport app.", "Crews walked out."),
        ("Join our strike or lose our votes, union tells MPs.", "Join our strike or lose our votes, union tells MPs."),
        ("Assine ou saia, diz a empresa.", "Assine ou saia, diz a empresa."),
        ("Crews subscribe to the union's view.", "Crews subscribe to the union's view."),
    ],
)
def test_the_body_loses_its_copy_of_the_title_and_the_sites_footer(text, body):
    assert content_of(Article("a", f"{HEADLINE} - Northby Courier", text)) == (HEADLINE, body)


def test_naming_the_outlet_is_no_match_and_a_match_shows_the_title_as_given(model):
    title = f"{HEADLINE} - Northby Evening Courier"
    matcher = matcher_of(model, [*SAMPLE_NEWS, Article("ferry", title)])
    posts = [
        Post("outlet", "Northby Evening Courier subscription"),
        Post("story", "islanders without mail, ferry strike"),
    ]
    assert [(match.post_id, match.title) for match in matcher.match(posts)] == [("story", title)]
