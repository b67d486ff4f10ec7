"""The one place where tables are validated, with errors that name the column and the cause."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.utils.validation import validate_data

MAX_COLUMNS = 5000

TEXT_CAUSES = {
    r"[^;]*;.*": 'the file is separated by semicolons: read it with pd.read_csv(..., sep=";")',
    r"[^\t]*\t.*": 'the file is separated by tabs: read it with pd.read_csv(..., sep="\\t")',
    r"\d{1,4}([-/.])\d{1,2}\1\d{2,4}([ T].*)?|\d{4}-\d\d": (
        "these are dates: parse them with pd.to_datetime, then use a number such as days elapsed"
    ),
    r"[-+]?\d{1,3}(,\d{3})+(\.\d+)?": (
        'the commas are thousands separators (read with thousands=",") '
        'or decimal commas (read with decimal=",")'
    ),
    r"[-+]?[\d.]*,\d+": 'these are decimal commas: read the file with decimal=","',
    r"[^\w\s]{0,2}\s?\d[\d.,'\s]*(\W|\s\w{1,4})?|\(\d[\d.,]*\)": (
        "the numbers carry a unit, symbol or separator: strip it, then use pd.to_numeric"
    ),
}


def column_names(X: Any, count: int) -> list[str]:
    return [str(name) for name in getattr(X, "columns", [f"x{j}" for j in range(count)])]


def listing(names: Iterable[str], most: int = 8) -> str:
    quoted = [repr(str(name)) for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most} more" * (len(quoted) > most))


def check_training_data(estimator: Any, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    check_alignment(X, y)
    X, y = (as_numbers(X, "X"), as_numbers(y, "y"))
    if np.ndim(X) == 2 and X.shape[1] > MAX_COLUMNS:
        raise ValueError(f"X has {X.shape[1]:,} columns, and the limit is {MAX_COLUMNS:,}.")
    if y is not None and np.ndim(y):
        check_finite(y, np.asarray(y), "y")
    values, y = validate_data(estimator, X, y, dtype=np.float64, ensure_all_finite=False)
    check_finite(X, values, "X")
    return values, y.astype(np.float64, copy=False)


def check_new_rows(estimator: Any, X: Any) -> np.ndarray:
    X = as_numbers(X, "X")
    values = validate_data(estimator, X, reset=False, dtype=np.float64, ensure_all_finite=False)
    check_finite(X, values, "X")
    return values


def check_alignment(X: Any, y: Any) -> None:
    labelled = all(isinstance(data, pd.DataFrame | pd.Series) for data in (X, y))
    if labelled and len(X) == len(y) and not X.index.equals(y.index):
        raise ValueError(
            "X and y have different indexes, so their rows may not belong together. Use "
            "y.loc[X.index] to pair them by label, or y.to_numpy() to pair them by position."
        )


def check_finite(data: Any, values: np.ndarray, role: str) -> None:
    if values.dtype.kind == "f" and (problem := describe_non_finite(data, values, role)):
        raise ValueError(f"{problem}. Drop those rows, or fill them in.")


def describe_non_finite(data: Any, values: np.ndarray, role: str) -> str | None:
    finite = np.isfinite(values)
    if finite.all():
        return None
    kinds = [k for k, test in [("NaN", np.isnan), ("infinity", np.isinf)] if test(values).any()]
    finite = finite.reshape(len(values), -1)
    names = np.array(column_names(data, finite.shape[1]))[~finite.all(axis=0)]
    where = f" in column {listing(names)}" if role.endswith("X") and values.ndim == 2 else ""
    rows = np.flatnonzero(~finite.all(axis=1))
    return (
        f"{role} has {' and '.join(kinds)}{where}: {len(rows)} of {len(values)} rows, "
        f"the first at position {rows[0]}"
    )


def as_numbers(data: Any, role: str) -> Any:
    """Convert numbers held as text or nullable types. Leave the rest for scikit-learn to judge."""
    if data is None or issparse(data):
        return data
    if isinstance(data, pd.Series):
        return _numeric_column(data, role if data.name is None else f"{role} ({data.name!r})")
    if not isinstance(data, pd.DataFrame):
        array = np.ma.filled(data.astype(float), np.nan) if np.ma.isMA(data) else np.asarray(data)
        if array.dtype.kind not in "OSUMm" or array.ndim not in (1, 2):
            return array
        table = pd.Series(array) if array.ndim == 1 else pd.DataFrame(array).add_prefix("x")
        return as_numbers(table, role).to_numpy()
    if all(isinstance(kind, np.dtype) and kind.kind in "biufc" for kind in data.dtypes):
        return data
    columns = [
        _numeric_column(column, f"Column {name!r} of {role}") for name, column in data.items()
    ]
    return pd.DataFrame(np.column_stack(columns), index=data.index, columns=data.columns)


def _numeric_column(column: pd.Series, label: str) -> pd.Series:
    if column.dtype.kind in "Mm" or isinstance(column.dtype, pd.PeriodDtype):
        raise ValueError(f"{label} holds dates or durations: use a number such as days elapsed.")
    if isinstance(column.dtype, pd.CategoricalDtype):
        raise ValueError(f"{label} holds categories: encode them with pd.get_dummies.")
    try:
        values = column.to_numpy(dtype=float, na_value=np.nan)
    except (ValueError, TypeError):
        numbers = pd.to_numeric(column.astype(str), errors="coerce")
        text = column[numbers.isna().to_numpy() & column.notna().to_numpy()]
        if text.empty or isinstance(text.iloc[0], dict | list):
            raise
        sample = text.astype(str).head(200).str.strip()
        causes = [why for form, why in TEXT_CAUSES.items() if sample.str.fullmatch(form).all()]
        if numbers.notna().any():
            causes.append("if it marks a missing value, pass it to pd.read_csv as na_values")
        causes.append("if these are categories, encode them with pd.get_dummies")
        raise ValueError(f"{label} holds text, such as {sample.iloc[0]!r}; {causes[0]}.") from None
    return pd.Series(values, index=column.index, name=column.name)
