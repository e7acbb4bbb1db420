import json

import msgspec
import pytest

from newsecho import Matcher, NewsechoError, Settings
from newsecho.scoring.calibration import Calibration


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


def test_the_shipped_threshold_is_refused_for_unnormalised_vectors(toy_model):
    with pytest.raises(NewsechoError, match="fitted on unit vectors"):
        Matcher(toy_model({"flood": (3, 0)}, unit=False))


@pytest.mark.parametrize("settings", [{"min_score": 2}, {"top": 0}, {"rank": "luck"}, {"rank": "wmd", "verify": True}])
def test_settings_out_of_range_are_refused(settings):
    with pytest.raises(NewsechoError):
        Settings(**settings)
