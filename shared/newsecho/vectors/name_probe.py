"""Two directions in a model's space: towards the names of places, and towards those of people."""

import numpy as np

from newsecho.core.arrays import Floats, nonzero_rows
from newsecho.vectors.cache import cached_array
from newsecho.vectors.model import Model

_PLACES = """
japan chile kenya canada france nigeria brazil india norway egypt peru vietnam poland australia iran mexico texas ohio
oregon florida bavaria ontario bahia sumatra sicily yorkshire queensland london chicago lisbon nairobi tokyo recife
denver glasgow mumbai sydney cairo houston toronto curitiba milan manila baghdad seattle leeds springfield alaska haiti
ukraine brasil japão alemanha espanha londres moscou pernambuco
"""
_PEOPLE = """
john maria david sarah ahmed carlos emma james olga pedro linda kevin fatima luiz helen tom smith johnson garcia silva
murphy nguyen kowalski patel williams oliveira schmidt cohen obama merkel putin bolsonaro clinton beckham rihanna
thompson rodriguez ivanov harris mitchell santos khan tanaka larsen joão ferreira
"""
# The model's commonest words stand for all that is no name. A name among the examples weighs as much as ten of them.
_COMMON_WORDS, _NAME_WEIGHT = 5000, 10.0
_RIDGE = 5.0


def name_probe(model: Model) -> Floats:
    """Shape (2, dimensions + 1): weights and an offset that give about 1 for a place, or a person, and 0 otherwise."""
    return np.array(cached_array(f"name-probe-v1-{model.fingerprint}", lambda: _fit(model)))


def _fit(model: Model) -> Floats:
    """Ridge regression. Examples that the model lacks are left out."""
    groups = [model.vectors(_PLACES.split()), model.vectors(_PEOPLE.split()), model.table[:_COMMON_WORDS]]
    groups = [vectors[nonzero_rows(vectors)] for vectors in groups]
    group_of = np.repeat(np.arange(len(groups)), list(map(len, groups)))
    inputs = np.column_stack([np.vstack(groups), np.ones(len(group_of))])
    weighted = inputs.T * np.where(group_of < 2, _NAME_WEIGHT, 1.0)
    targets = np.eye(len(groups))[group_of, :2]
    probe = np.linalg.solve(weighted @ inputs + _RIDGE * np.eye(inputs.shape[1]), weighted @ targets)
    return np.ascontiguousarray(probe.T, np.float32)
