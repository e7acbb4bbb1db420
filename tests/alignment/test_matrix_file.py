import dataclasses
import pickle

import numpy as np
import pytest

from newsecho.alignment.matrix_file import decode_alignment, encode_alignment, load_alignment, save_alignment
from newsecho.alignment.space import Space
from newsecho.core.errors import ModelError
from newsecho.offline.alignment.fitting import fit_supervised
from newsecho.vectors.loading import load_model
from tests.alignment.spaces import WORDS, meanings, saved, space


@pytest.fixture
def model(tmp_path):
    return lambda seed, dim=16: load_model(saved(space("w", meanings(0), seed, dim=dim), tmp_path / f"{seed}.bin"))


@pytest.fixture
def models(model):
    return model(1), model(2, dim=20)


@pytest.fixture
def alignment(models):
    return fit_supervised(*map(Space.of, models), np.column_stack([np.arange(WORDS)] * 2), "dictionary")


def test_a_loaded_matrix_maps_as_the_saved_one(tmp_path, models, alignment):
    save_alignment(alignment, tmp_path / "matrix")
    loaded = load_alignment(tmp_path / "matrix", *models)
    vectors = models[0].vectors(["w1", "w2"])
    np.testing.assert_array_equal(loaded.mapping.apply(vectors), alignment.mapping.apply(vectors))
    assert (loaded.version, loaded.quality) == (alignment.version, alignment.quality)


def test_another_matrix_has_another_version(alignment):
    negated = dataclasses.replace(alignment.mapping, matrix=-alignment.mapping.matrix)
    assert dataclasses.replace(alignment, mapping=negated).version != alignment.version


def test_every_changed_or_missing_byte_is_refused(alignment):
    data = encode_alignment(alignment)
    for position in range(len(data)):
        for damaged in (data[:position], data[:position] + bytes([data[position] ^ 1]) + data[position + 1 :]):
            with pytest.raises(ModelError, match=r"^here: "):
                decode_alignment(damaged, "here")


def test_other_formats_are_refused(alignment):
    with pytest.raises(ModelError, match="not a newsecho matrix"):
        decode_alignment(pickle.dumps(np.eye(3)), "here")
    with pytest.raises(ModelError, match="format 2 needs a newer"):
        decode_alignment(encode_alignment(alignment).replace(b"matrix 1", b"matrix 2"), "here")


@pytest.mark.parametrize(("factor", "message"), [(np.nan, "NaN"), (0.5, "not orthogonal")])
def test_impossible_numbers_are_refused_despite_a_good_checksum(alignment, factor, message):
    mapping = dataclasses.replace(alignment.mapping, matrix=factor * alignment.mapping.matrix)
    with pytest.raises(ModelError, match=message):
        decode_alignment(encode_alignment(dataclasses.replace(alignment, mapping=mapping)), "here")


def test_wrong_dimensions_other_models_and_a_missing_file_are_refused(tmp_path, model, models, alignment):
    source, target = models
    with pytest.raises(ModelError, match="cannot read the matrix"):
        load_alignment(tmp_path / "matrix", source, target)
    save_alignment(alignment, tmp_path / "matrix")
    for wrong, message in [
        ((target, source), "maps 16 dimensions to 20"),
        ((model(3), target), "another source model"),
        ((source, model(4, dim=20)), "another target model"),
    ]:
        with pytest.raises(ModelError, match=message):
            load_alignment(tmp_path / "matrix", *wrong)
