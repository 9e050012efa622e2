"""One predictor against the listeners: P.1401's statistics, and the verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite
from typing import SupportsFloat

import numpy as np

from callbench.analysis.validation.mapping import DEGREES_OF_FREEDOM, MappingName, fit_mapping
from callbench.analysis.validation.opinions import Indices, Numbers, Opinions, firsts, means
from callbench.core.errors import InputError
from callbench.core.wording import counted

RMSE_STAR_LIMIT = 0.25
PERROR_LIMIT = 0.5
SIGNIFICANCE = 0.05

Interval = tuple[float, float]


@dataclass(frozen=True)
class Condition:
    name: str
    mos: float
    ci95: float | None
    predicted: float
    mapped: float
    perror: float | None
    """The error beyond the interval."""
    welch_p: float | None
    """That the votes and the files' mapped predictions have the same mean."""
    differs: bool | None
    """By Welch's test, with Holm's correction for the number of conditions."""


@dataclass(frozen=True)
class Agreement:
    predictor: str
    count: int
    pearson: float | None
    """Before the mapping."""
    pearson_mapped: float | None
    rmse: float
    rmse_star: float | None
    outlier_ratio: float | None
    max_perror: float | None
    worst: str | None
    passes: bool | None
    retest: list[str]
    """Conditions that miss by 0.5 or more. Repeat their listening before blaming the predictor."""
    intervals: dict[str, Interval]
    mapping: MappingName
    coefficients: list[float]
    """Of the mapping, the constant first."""
    d: int
    unknown: dict[str, str]
    conditions: list[Condition]


def perrors(errors: Numbers, ci95: Numbers) -> Numbers:
    return np.asarray(np.maximum(np.abs(errors) - ci95, 0))


def agreement(
    predictor: str,
    predictions: Numbers,
    files: Opinions,
    groups: Indices,
    names: Sequence[str],
    mapping: MappingName,
    d: int | None = None,
) -> Agreement:
    """From a prediction, opinion, group and group's name for each file."""
    opinions, predicted = files.pooled(groups), means(predictions, groups, files.weights)
    count, d = len(predicted), DEGREES_OF_FREEDOM[mapping] if d is None else d
    if count <= max(d, DEGREES_OF_FREEDOM[mapping]):
        raise InputError(
            f"has {counted(count, 'condition')}, too few for the mapping '{mapping}'; "
            "add some, or use a simpler --mapping."
        )
    curve = fit_mapping(predicted, opinions.mos, mapping)
    mapped = curve(predicted)
    beyond = perrors(opinions.mos - mapped, opinions.ci95)
    rmse, star = (known(np.sqrt(e @ e / (count - d))) for e in (opinions.mos - mapped, beyond))
    welch = _welch(curve.deriv()(predicted), predictions, groups, opinions, mapped)
    rows = zip(firsts(groups), opinions.mos, opinions.ci95, predicted, mapped, beyond, strict=True)
    conditions = [
        Condition(names[first], float(mos), known(ci), float(x), float(y), known(miss), *test)
        for (first, mos, ci, x, y, miss), test in zip(rows, _holm(welch), strict=True)
    ]
    worst = None if star is None else conditions[beyond.argmax()]
    pearson = _pearson(predicted, opinions.mos)
    outliers = None if star is None else float((beyond > 0).mean())
    no_intervals = star is None and (
        "the MOS have no intervals; give --ci, or --std and --votes, or two votes or more each"
    )
    causes = {
        "pearson": pearson is None and "the predictions or the MOS are all the same",
        **dict.fromkeys(("rmse_star", "max_perror", "outlier_ratio", "passes"), no_intervals),
        "welch_p": np.isnan(welch).any()
        and "Welch's test needs the votes' deviation and number, and two files in a condition",
    }
    return Agreement(
        predictor=predictor,
        count=count,
        pearson=pearson,
        pearson_mapped=_pearson(mapped, opinions.mos),
        rmse=rmse or 0.0,
        rmse_star=star,
        outlier_ratio=outliers,
        max_perror=known(beyond.max()),
        worst=worst.name if worst and worst.perror else None,
        passes=None
        if star is None
        else star < RMSE_STAR_LIMIT and bool(beyond.max() < PERROR_LIMIT),
        retest=[each.name for each in conditions if (each.perror or 0) >= PERROR_LIMIT],
        intervals=_intervals(count, d, pearson, outliers, rmse=rmse, rmse_star=star),
        mapping=mapping,
        coefficients=curve.convert().coef.astype(float).tolist(),
        d=d,
        unknown={name: cause for name, cause in causes.items() if isinstance(cause, str)},
        conditions=conditions,
    )


def known(value: SupportsFloat) -> float | None:
    return number if isfinite(number := float(value)) else None


def _pearson(x: Numbers, y: Numbers) -> float | None:
    varies = all(np.ptp(each) > 1e-12 * np.abs(each).max() for each in (x, y))
    return float(np.corrcoef(x, y)[0, 1]) if varies else None


def _intervals(
    count: int, d: int, pearson: float | None, outliers: float | None, **errors: float | None
) -> dict[str, Interval]:
    """At 95%: Fisher's z for r, chi-squared for errors, and the normal one for a proportion."""
    from scipy.special import chdtri, ndtri, stdtrit

    normal, free, found = ndtri(0.975), count - d, {}
    if pearson is not None and count > 3:
        reach = np.tanh((normal if count >= 30 else stdtrit(count - 1, 0.975)) / np.sqrt(count - 3))
        found["pearson"] = [(pearson + side) / (1 + pearson * side) for side in (-reach, reach)]
    for name, error in errors.items():
        if error is not None:
            found[name] = [error * np.sqrt(free / chdtri(free, tail)) for tail in (0.025, 0.975)]
    if outliers is not None:
        reach = normal * np.sqrt(outliers * (1 - outliers) / count)
        found["outlier_ratio"] = [max(outliers - reach, 0), min(outliers + reach, 1)]
    return {name: (float(low), float(high)) for name, (low, high) in found.items()}


def _welch(
    slope: Numbers, predictions: Numbers, groups: Indices, opinions: Opinions, mapped: Numbers
) -> Numbers:
    """The files' spread passes through the mapping by its slope at their mean."""
    from scipy.special import stdtr

    files = np.bincount(groups)
    scatter = np.bincount(groups, (predictions - means(predictions, groups)[groups]) ** 2)
    with np.errstate(divide="ignore", invalid="ignore"):
        ours = np.where(files > 1, slope**2 * scatter / (files - 1) / files, np.nan)
        theirs = opinions.std**2 / opinions.votes
        free = (ours + theirs) ** 2 / (ours**2 / (files - 1) + theirs**2 / (opinions.votes - 1))
        return np.asarray(2 * stdtr(free, -np.abs(mapped - opinions.mos) / np.sqrt(ours + theirs)))


def _holm(p: Numbers) -> list[tuple[float | None, bool | None]]:
    tested = np.isfinite(p).sum()
    order, differs = p.argsort()[:tested], np.zeros(len(p), bool)
    differs[order] = np.logical_and.accumulate(p[order] * np.arange(tested, 0, -1) < SIGNIFICANCE)
    return [
        (known(one), None if np.isnan(one) else bool(found))
        for one, found in zip(p, differs, strict=True)
    ]
