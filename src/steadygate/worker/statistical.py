"""statsmodels results, fitted on a DataFrame, on an array or from a formula."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import pandas as pd

from .answers import Answer, from_output, from_scores, plain_list
from .faults import ModelError
from .model import DATE, NUMBER, TEXT, Adapter

_BINARY = ("Logit", "Probit", "Binomial")
_CONSTANTS = ("const", "Intercept")
_QUOTED = r"""Q\(\s*["'](.*?)["']\s*\)"""


def adapt_statsmodels(results: Any) -> Adapter:
    model = results.model
    for term in ("offset", "exposure"):
        if getattr(model, term, None) is not None:
            raise ModelError(
                f"was fitted with an {term}, and does not record which column that is. Pass it to "
                "`predict` in a python: factory."
            )
    binary = type(getattr(model, "family", model)).__name__ in _BINARY
    classes = _list_classes(model)

    def answer(output: Any) -> Answer:
        return from_scores(output, classes) if classes else from_output(output)

    if getattr(model, "formula", None) is not None:
        adapted = _from_formula(model, lambda frame: answer(_predict_every_row(results, frame)))
    else:
        adapted = _from_columns(model, lambda matrix: answer(results.predict(matrix)))
    adapted.regressor, adapted.anonymous = not (binary or classes), not classes
    return adapted


def _list_classes(model: Any) -> list[Any] | None:
    if type(model).__name__ == "OrderedModel":
        return plain_list(model.labels)
    names = getattr(model, "_ynames_map", None)
    if type(getattr(model, "family", None)).__name__ == "Binomial" and np.ndim(model.endog_names):
        # Of two levels, a binomial GLM predicts the first. Counts of both have no brackets.
        names = dict(enumerate(name for name in model.endog_names[::-1] if name.endswith("]")))
    # A formula spells a class as y[class].
    return [re.sub(r"^.*\[(.*)\]$", r"\1", str(name)) for name in names.values()] if names else None


def _predict_every_row(results: Any, frame: pd.DataFrame) -> Any:
    """Predict, with NaN for the rows that a formula drops for having missing values."""
    return results.predict(frame).reindex(frame.index).to_numpy()


def _from_formula(model: Any, predict: Any) -> Adapter:
    seen, terms = model.data.frame, str(model.formula).partition("~")[2]
    words = {*re.findall(_QUOTED, terms), *re.findall(r"\w+", re.sub(_QUOTED, "", terms))}
    names = [name for name in seen if name in words]
    kinds = {"O": TEXT, "M": DATE}
    types = {
        place: kinds.get(seen[name].dtype.kind, str(seen[name].dtype))
        for place, name in enumerate(names)
    }
    levels = {
        place: seen[name].dropna().unique().tolist()
        for place, name in enumerate(names)
        # Only if the formula uses the column directly, and not a function of it.
        if seen[name].dtype.kind == "O"
        and re.search(rf"""(^|[+*:]|\b[CQ]\(["']?)\s*{re.escape(name)}\s*($|[-+*:,)"'])""", terms)
    }
    categoricals = [place for place, name in enumerate(names) if seen[name].dtype == "category"]
    levels.update({place: list(seen[names[place]].cat.categories) for place in categoricals})
    return Adapter(
        predict, names, len(names), types=types, levels=levels, categoricals=categoricals
    )


def _from_columns(model: Any, predict: Any) -> Adapter:
    # Some models list their other parameters after the columns.
    names = list(model.data.xnames)
    names = names[: len(names) - getattr(model, "k_extra", 0)] if _lists_extras(model) else names
    constant = next((place for place, name in enumerate(names) if name in _CONSTANTS), None)
    features = [str(name) for name in names if name not in _CONSTANTS]
    made_up = all(re.fullmatch(r"x\d+", name) for name in features) and not _had_names(model)

    def predict_frame(frame: pd.DataFrame) -> Answer:
        matrix = frame.to_numpy(float)
        answer: Answer = predict(matrix if constant is None else np.insert(matrix, constant, 1, 1))
        return answer

    return Adapter(
        predict_frame,
        features=None if made_up else features,
        width=len(features),
        types=dict.fromkeys(range(len(features)), NUMBER),
    )


def _lists_extras(model: Any) -> bool:
    exog = model.data.orig_exog
    return exog is None or len(model.data.xnames) > np.reshape(exog, (len(exog), -1)).shape[1]


def _had_names(model: Any) -> bool:
    return type(model.data).__name__ == "PandasData"
