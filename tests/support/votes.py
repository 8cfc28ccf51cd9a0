"""Simulated tables of votes (annotators x units, NaN for no vote), and the same as evidence."""

import numpy as np

from labelquorum.stats.evidence import Classes, Evidence, Numbers, Pairs
from labelquorum.stats.grouping import pairs_within


def simulate(accuracies, units, classes=2, seed=0, missing=0.0, shares=None):
    """A table and its truth. Each annotator is right with their accuracy, else evenly wrong."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(classes, units, p=shares)
    shape = len(accuracies), units
    right = rng.random(shape) < np.array(accuracies)[:, None]
    table = np.where(right, truth, (truth + rng.integers(1, classes, shape)) % classes).astype(float)
    table[rng.random(shape) < missing] = np.nan
    return table, truth


def rows_of(table, units_per_task=1):
    table = np.asarray(table, float)
    column, annotator = np.nonzero(~np.isnan(table.T))
    unit = np.unique(column, return_inverse=True)[1]
    return {"task": column // units_per_task + 1, "unit": unit, "annotator": annotator}, table[annotator, column]


def names_of(table):
    return tuple(f"annotator {a}" for a in range(len(table)))


def as_classes(table, classes=None, units_per_task=1, **fields):
    rows, value = rows_of(table, units_per_task)
    names = tuple(f"class {j}" for j in range(classes or int(value.max(initial=1)) + 1))
    return Evidence(annotators=names_of(table), classes=Classes(**rows, code=value.astype(int), names=names, **fields))


def as_numbers(table, **fields):
    rows, value = rows_of(table)
    return Evidence(annotators=names_of(table), numbers=Numbers(**rows, value=value, **fields))


def as_pairs(table, similarity=np.equal, **fields):
    rows, value = rows_of(table)
    i, j = pairs_within(rows["unit"])
    pairs = Pairs(
        task=rows["task"][i],
        unit=rows["unit"][i],
        first=rows["annotator"][i],
        second=rows["annotator"][j],
        similarity=similarity(value[i], value[j]).astype(float),
    )
    return Evidence(annotators=names_of(table), pairs=pairs, **fields)
