import json
from pathlib import Path
from types import SimpleNamespace

import msgspec
import pytest
from click.testing import CliRunner

from newsecho import Matcher, NewsechoError, Settings
from newsecho.scoring import calibration, feature_table
from newsecho.scoring.calibration import Calibration
from newsecho.scoring.feature_table import FEATURE_TABLE, FEATURES_VERSION
from newsecho_services.cli.main import newsecho
from newsecho_services.sample import NEWS, POSTS


@pytest.fixture
def saved(model, tmp_path):
    msgspec.structs.replace(Calibration.shipped(model, "idf"), model=model.fingerprint).save(tmp_path / "fit.json")
    return tmp_path / "fit.json"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_saved_calibration_loads_whole(model, saved, encoding):
    saved.write_text(saved.read_text(), encoding)
    assert Matcher(model, calibration=saved).setup.calibration.score == Calibration.shipped(model, "idf").score


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda file: file.update(version=2), "has format 2"),
        (lambda file: file.update(features_version=99), "features version 99.*Upgrade newsecho"),
        (lambda file: file.update(features_version=0), "not a calibration file"),
        (lambda file: file["verification"]["revised"]["model"]["weights"].update(luck=1), "unknown features: luck"),
        (lambda file: file.update(model="0123"), "was fitted with model 0123"),
        (lambda file: file.update(unit_vectors=False), "fitted on unnormalised vectors"),
        (lambda file: file.update(weights="tf"), "fitted with --weights tf"),
        (lambda file: file.pop("score"), "not a calibration file"),
        (lambda file: file["score"]["model"]["weights"].update(wmd=0.1), "negative weight"),
        (lambda file: file["score"]["model"]["weights"].update(luck=1), "unknown features: luck"),
        (lambda file: file["score"].update(threshold=3), "no probability"),
        (lambda file: file["verification"]["revised"].update(threshold=80), "no probability"),
    ],
)
def test_a_calibration_that_does_not_fit_is_refused(model, saved, change, cause):
    content = json.loads(saved.read_text())
    change(content)
    saved.write_text(json.dumps(content))
    with pytest.raises(NewsechoError, match=rf"fit\.json.*{cause}"):
        Matcher(model, calibration=saved)


def test_the_table_names_each_feature_once_in_a_version_that_exists():
    assert len({feature.name for feature in FEATURE_TABLE}) == len(FEATURE_TABLE)
    assert {feature.version for feature in FEATURE_TABLE} <= set(range(1, FEATURES_VERSION + 1))


@pytest.fixture
def own_fit(saved):
    """A file in which every model and threshold differs from the shipped ones."""
    content = json.loads(saved.read_text())
    assert content["features_version"] == FEATURES_VERSION
    for ranking, threshold in (
        (content["score"], 0.7),
        (content["wmd"], 0.8),
        (content["verification"]["revised"], 0.9),
    ):
        ranking["threshold"], ranking["model"]["intercept"] = threshold, -50
    saved.write_text(json.dumps(content))
    return saved


@pytest.fixture
def redefine(monkeypatch, tmp_path):
    """Makes the package that of a later release, in which the named feature has a new meaning or is gone."""

    def release(name, *, drop=False, refit=True):
        later = FEATURES_VERSION + 1
        table = [one._replace(version=later) if one.name == name else one for one in FEATURE_TABLE]
        monkeypatch.setattr(feature_table, "FEATURE_TABLE", [one for one in table if not (drop and one.name == name)])
        monkeypatch.setattr(calibration, "FEATURES_VERSION", later)
        if refit:
            (tmp_path / "weights").mkdir()
            for file in (Path(calibration.__file__).parent / "weights").iterdir():
                content = json.loads(file.read_text()) | {"features_version": later}
                (tmp_path / "weights" / file.name).write_text(json.dumps(content))
            monkeypatch.setattr(calibration, "resources", SimpleNamespace(files=lambda _: tmp_path))

    return release


@pytest.mark.parametrize("drop", [False, True])
@pytest.mark.parametrize(
    ("name", "replaced"),
    [
        ("cosine", {"score", "verification"}),
        ("margin_over_next", {"score", "verification"}),
        ("wmd", {"score", "wmd", "verification"}),
        ("encoder_cosine", {"verification"}),
    ],
)
def test_a_model_that_weighs_a_redefined_feature_gives_way(model, own_fit, redefine, name, replaced, drop):
    def rankings(fit):
        return {"score": fit.score, "wmd": fit.wmd, "verification": fit.verification.revised}

    own, shipped = rankings(Calibration.load(own_fit, model, "idf")), rankings(Calibration.shipped(model, "idf"))
    stored, notices = own_fit.read_bytes(), []
    redefine(name, drop=drop)
    migrated = rankings(Calibration.load(own_fit, model, "idf", notices.append))
    assert migrated == {part: shipped[part].at(own[part].threshold) if part in replaced else own[part] for part in own}
    assert len(notices) == 1
    assert f"({name})" in notices[0]
    assert own_fit.read_bytes() == stored


def test_a_calibration_that_weighs_no_redefined_feature_stays_whole(model, own_fit, redefine):
    content = json.loads(own_fit.read_text())
    del content["wmd"]["model"]["weights"]["one_name"]
    own_fit.write_text(json.dumps(content))
    before = Calibration.load(own_fit, model, "idf")
    redefine("one_name")
    assert Calibration.load(own_fit, model, "idf", pytest.fail) == before


def test_a_migration_is_told_on_the_command_line_and_in_python(model, own_fit, redefine):
    def match(*options):
        return CliRunner().invoke(newsecho, list(map(str, ["match", "--news", NEWS, "--posts", POSTS, *options])))

    redefine("cosine")
    migrated = match("--calibration", own_fit)
    assert migrated.stderr.count("Run `newsecho calibrate` again") == 1
    assert migrated.stdout == match("--min-score", 0.7).stdout
    assert '"via":"text"' in migrated.stdout
    with pytest.warns(UserWarning, match=r"fit\.json weighs features that have been redefined"):
        Matcher(model, calibration=own_fit)


def test_shipped_weights_that_were_not_fitted_again_are_refused(model, redefine):
    redefine("cosine", refit=False)
    with pytest.raises(NewsechoError, match=r"default-idf\.json has features version"):
        Matcher(model)


def test_the_shipped_threshold_is_refused_for_unnormalised_vectors(toy_model):
    with pytest.raises(NewsechoError, match="fitted on unit vectors"):
        Matcher(toy_model({"flood": (3, 0)}, unit=False))


@pytest.mark.parametrize("settings", [{"min_score": 2}, {"top": 0}, {"rank": "luck"}])
def test_settings_out_of_range_are_refused(settings):
    with pytest.raises(NewsechoError):
        Settings(**settings)


def test_a_file_nested_too_deeply_is_refused(model, saved):
    saved.write_text(f'{{"notes": {"[" * 100_000}{"]" * 100_000}}}')
    with pytest.raises(NewsechoError, match="not a calibration file"):
        Matcher(model, calibration=saved)
