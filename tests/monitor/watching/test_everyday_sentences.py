import time

import pytest

from newsecho.monitor.phrases import terms_of
from newsecho.monitor.watching.names import names_in
from newsecho.monitor.watching.subject import Subject, SubjectFilter


def counted(sentence, texts):
    subject = SubjectFilter(Subject(sentence))
    return [text for text in texts if subject.passes(text, terms_of(text))]


@pytest.mark.parametrize("written", [str, str.capitalize])
@pytest.mark.parametrize(
    ("sentence", "found", "not_found"),
    [
        (
            "increase in rent prices",
            ["Rent prices are up again", "Rent prices in Leeds increase again"],
            "Ticket prices are a joke",
        ),
        (
            "cuts in school funding",
            ["More cuts to funding for schools", "School funding cuts hit Leeds"],
            "My school reunion is today",
        ),
        (
            "layoffs in tech",
            ["More layoffs at Google, tech is brutal", "tech layoffs in Seattle continue"],
            "New tech is fun",
        ),
        (
            "sewage in rivers",
            ["Sewage dumped in the Thames river again", "raw sewage in our river"],
            "A walk by the river",
        ),
        ("rise in homelessness", ["Homelessness is rising in Denver"], "Rise and shine"),
        ("mould in social housing", ["Mould all over our housing block in Croydon"], "Social media is a mess"),
        (
            "lead in drinking water",
            ["Flint still has lead in its water", "Lead found in drinking water in Chicago"],
            "Drinking with friends",
        ),
        ("knife crime in schools", ["Knife crime is up again in London"], "A new kitchen knife"),
        ("wildfire smoke air quality", ["Air quality in Denver is awful, so much smoke"], "Quality time at home"),
        (
            "measles vaccine shortage",
            ["There's a vaccine shortage at my clinic", "Texas is out of measles vaccine"],
            "Egg shortage again",
        ),
        ("unemployment benefit delays", ["Benefit delays leave Ohio families broke"], "Flight delays again"),
        ("traffic chaos near airport", ["Traffic chaos at Heathrow this morning"], "Waiting at the airport"),
        ("bird flu in poultry", ["Bird flu found on a farm in Norfolk"], "I have the flu"),
        ("asbestos removal costs", ["Asbestos removal in Leeds took weeks"], "Costs are up"),
        (
            "greve em escolas municipais",
            ["greve nas escolas da rede municipal", "Escolas de Recife entram em greve"],
            "Teatro municipal reabre",
        ),
        (
            "aumento da tarifa de ônibus",
            ["Tarifa de ônibus sobe em Curitiba", "aumento da tarifa em Recife"],
            "Perdi o ônibus",
        ),
        ("aumento do preço da gasolina", ["Preço da gasolina dispara em Manaus"], "Aumento de casos de gripe"),
        ("acidente em rodovia", ["Acidente na rodovia Anhanguera deixa feridos"], "Acidente de avião"),
        ("falta de remédios em postos de saúde", ["Faltam remédios no posto em Salvador"], "Saúde e paz a todos"),
        ("fila de espera em hospitais", ["Fila no hospital de Niterói passa de seis horas"], "Fila do banco enorme"),
        ("atraso em obras do metrô", ["Obras do metrô de Fortaleza param de novo"], "Desculpem o atraso"),
        ("desemprego entre jovens cresce", ["Desemprego de jovens bate recorde no Brasil"], "Jovens lotam o show"),
        ("reajuste da conta de luz", ["Reajuste na conta da Enel assusta"], "Que luz bonita"),
        ("golpe do pix em idosos", ["Novo golpe do Pix em Goiânia"], "Vacina para idosos"),
        ("queda em vendas do varejo", ["Vendas do varejo recuam em Minas"], "Queda de cabelo"),
        ("garimpo ilegal em terra indígena", ["PF fecha garimpo ilegal em Roraima"], "Terra boa para plantar"),
        ("overcrowding in prisons", ["Prison overcrowding in Ohio gets worse"], "Overcrowding on trains"),
        ("rise in gas prices", ["Gas prices in Denver are wild"], "Rise early"),
        ("police violence at protests", ["Violence at the protests in Paris"], "Police found my bike"),
        ("long waits in emergency rooms", ["Emergency room waits in Toronto hit ten hours"], "A long day"),
        ("cancer drug shortage", ["Drug shortage hits Leeds pharmacies"], "Cancer run on Sunday"),
        ("bullying in youth football", ["Bullying at a football club in Leeds"], "Football tonight"),
    ],
)
def test_a_sentence_with_no_name_counts_posts_from_anywhere(written, sentence, found, not_found):
    assert counted(written(sentence), [*found, not_found]) == found


@pytest.mark.parametrize("written", [str, str.lower, str.capitalize])
@pytest.mark.parametrize(
    ("sentence", "found", "not_found"),
    [
        (
            "water outage in Riverside",
            ["No water in Riverside since this morning", "Riverside has no water"],
            "water outage in Oakdale",
        ),
        ("fire in Leeds", ["Huge fire in Leeds city centre"], "Huge fire in Bradford"),
        ("rent increases in Manchester", ["Manchester rent is mad"], "Rent increases in Dublin"),
        ("school closures in Chicago", ["Chicago schools are shut"], "School closures in Boston"),
        ("power cut in Bath", ["no power in Bath"], "Power cut in Swindon"),
        ("train delays in London", ["London trains are late again"], "Train delays in Paris"),
        ("housing protest in Los Angeles", ["Protest in Los Angeles tonight"], "Housing protest in San Diego"),
        ("Tesla recalls cars", ["Tesla recall announced"], "Toyota recalls cars"),
        ("Taylor Swift concert cancelled", ["Taylor Swift cancels Vienna show"], "Adele concert cancelled"),
        ("falta de água em Santana", ["Sem água em Santana"], "falta água na Tijuca"),
        ("dengue em São Paulo", ["Dengue explode em São Paulo"], "dengue em Campinas"),
        (
            "aumento da tarifa de ônibus em Curitiba",
            ["Tarifa de ônibus sobe em Curitiba"],
            "Aumento da tarifa de ônibus em Recife",
        ),
        ("enchente em Porto Alegre", ["Porto Alegre debaixo d'água, enchente histórica"], "enchente em Porto Velho"),
        ("greve de professores em Salvador", ["Professores de Salvador param"], "Greve de professores em Natal"),
        ("falta de luz em Belo Horizonte", ["Belo Horizonte sem luz"], "Falta de luz em Manaus"),
        ("tiroteio no Rio de Janeiro", ["Tiroteio assusta o Rio de Janeiro"], "Tiroteio no Recife"),
        ("Petrobras aumenta o diesel", ["Diesel da Petrobras sobe"], "Ipiranga aumenta o diesel"),
        ("bus strike in Oxford", ["No bus in Oxford"], "Bus strike in Cambridge"),
        ("measles outbreak in Texas", ["Texas measles cases grow"], "Measles outbreak in Ohio"),
        ("Boeing workers strike", ["Strike at Boeing"], "Amazon workers strike"),
        ("falta de água em Osasco", ["Osasco sem água"], "Falta de água em Guarulhos"),
        ("greve de ônibus em Goiânia", ["Goiânia sem ônibus"], "Greve de ônibus em Belém"),
        ("queda de energia em Florianópolis", ["Florianópolis sem energia"], "Queda de energia em Joinville"),
        ("Enchente em Canoas", ["Enchente toma Canoas"], "Enchente em Pelotas"),
        ("Alagamento grave em Volta Redonda", ["Alagamento em Volta Redonda"], "Alagamento grave em Resende"),
    ],
)
def test_a_sentence_with_a_name_leaves_out_posts_on_another(written, sentence, found, not_found):
    assert counted(written(sentence), [*found, not_found]) == found


@pytest.mark.parametrize(
    ("sentence", "found", "not_found"),
    [
        ("Ukraine peace talks", "Talks on Ukraine resume", "Gaza peace talks resume"),
        ("forest fires in spain", "Spain fights forest fires", "Forest fires in Canada"),
        ("Ukraine peace talks", "Ukrainian peace talks resume", "Syrian peace talks resume"),
        ("forest fires in spain", "Spanish forest fires spread", "Greek forest fires spread"),
        ("Nationwide rail strike", "Rail strike called by the RMT", "Nationwide raises its mortgage rates"),
        ("Tesco recalls chicken products", "Tesco recall: chicken again", "Aldi recalls chicken products"),
        ("Alemanha fecha fronteiras", "A Alemanha fechou as fronteiras", "Venezuela fecha fronteiras"),
    ],
)
def test_a_name_that_other_languages_translate_or_lack_still_decides(sentence, found, not_found):
    assert counted(sentence, [found, not_found]) == [found]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("increase in rent prices", []),
        ("Staff shortages in healthcare", []),
        ("aumento da tarifa de ônibus", []),
        ("Greve em escolas municipais", []),
        ("aumento da tarifa de ônibus em curitiba", ["curitiba"]),
        ("water outage in brindlemoor", ["brindlemoor"]),
        ("Gas leak in Reading", ["reading"]),
        ("Fire in Reading", ["reading"]),
        ("Sewage In Rivers", []),
        ("plastic pollution in oceans", []),
        ("EU tax on Apple", ["apple"]),
    ],
)
def test_only_a_capitalised_word_or_one_that_looks_like_a_name_is_one(text, names):
    assert [" ".join(name.words) for name in names_in(text)] == names


@pytest.mark.parametrize("tail", ["." * 80_000 + "a", " go home" * 40_000], ids=["dots", "words"])
def test_a_long_text_takes_linear_time(tail):
    names_in("leeds, curitiba")
    started = time.process_time()
    assert names_in(f"a fire in Leeds goes on {tail}")[0].words == ("leeds",)
    assert time.process_time() - started < 5
