"""MLQoE (Charonyktakis et al., 2016): the best of four learners on a call's network metrics."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GroupKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

from callbench.analysis.learning.dataset import Dataset, Example
from callbench.analysis.learning.ordinal import Mapped, Numbers, OrderedLogit
from callbench.analysis.learning.settings import Settings
from callbench.core.errors import InputError
from callbench.core.progress import Tracker, silent
from callbench.profiles.expectations import MEASURED

FEWEST_RATINGS = 4

_INNER_FOLDS = 4


def fit(source: Dataset, settings: Settings, track: Tracker = silent) -> Mapped:
    """Each learner is judged, and its mapping fitted, on source talkers that it did not see."""
    if len(source.examples) < FEWEST_RATINGS:
        raise InputError(
            f"{source.path}: mlqoe needs {FEWEST_RATINGS} ratings outside each fold; "
            "record more calls or leave it out."
        )
    metrics, labels = _metrics(source.examples), np.array([e.label for e in source.examples])
    talkers = [example.talker for example in source.examples]
    groups = talkers if len(set(talkers)) > 1 else [example.call for example in source.examples]
    inner = list(GroupKFold(min(_INNER_FOLDS, len(set(groups)))).split(metrics, groups=groups))
    tried = []
    for learner in _learners(settings.seed % 2**32):
        unseen = np.zeros(len(labels))
        for shown, hidden in inner:
            unseen[hidden] = _scores(
                _fitted(learner, metrics[shown], labels[shown]), metrics[hidden]
            )
        logit = OrderedLogit.fitted(unseen, labels)
        tried.append((logit.log_likelihoods(unseen, labels).sum(), learner, logit))
    _, learner, logit = max(tried, key=lambda trial: trial[0])
    best = _fitted(learner, metrics, labels)
    return Mapped(lambda examples: _scores(best, _metrics(examples)), logit)


def _learners(seed: int) -> list[Any]:
    return [
        *(SVR(C=cost) for cost in (0.3, 3)),
        MLPRegressor(hidden_layer_sizes=8, alpha=1, solver="lbfgs", random_state=seed),
        *(DecisionTreeRegressor(max_depth=depth, random_state=seed) for depth in (2, 4)),
        GaussianNB(var_smoothing=0.01),
    ]


def _fitted(learner: Any, metrics: Numbers, labels: Any) -> Any:
    steps = SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler(), learner
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return make_pipeline(*steps).fit(metrics, labels + 1)


def _scores(fitted: Any, metrics: Numbers) -> Numbers:
    if not isinstance(fitted[-1], GaussianNB):
        return np.asarray(fitted.predict(metrics))
    with np.errstate(all="ignore"):  # Metrics that never vary leave naive Bayes without an answer.
        expected = fitted.predict_proba(metrics) @ fitted.classes_
    return np.asarray(np.nan_to_num(expected, nan=fitted.classes_.mean()))


def _metrics(examples: Sequence[Example]) -> Numbers:
    """On a log scale, as a little loss matters and outages make a lot. NaN if not measured."""
    values = [[getattr(example.conditions, name) for name in MEASURED] for example in examples]
    return np.asarray(np.log1p(np.array(values, dtype=np.float64).clip(min=0)))
