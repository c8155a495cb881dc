"""Reads the sparse rows and the objects of a saved model, and compares objects, for predict.py."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]
Meta = dict[str, Any]


def made_dense(file: Any, width: int) -> dict[str, Any]:
    """Return a file's entries, with sparse rows and a sum of outer products as dense matrices."""
    entries = dict(file)
    for name in [key.removesuffix("_indices") for key in file if key.endswith("_indices")]:
        starts, blank = file[name + "_starts"][:, 0], file[name + "_blank"].sum(axis=0)
        entries[name] = np.zeros((len(starts) - 1, width)) + blank
        rows = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
        entries[name][rows, file[name + "_indices"][:, 0]] = file[name + "_values"][:, 0]
    if "a_places" in file:
        left, right = entries["a_rows" if "a_rows" in entries else "rows"][file["a_places"].T]
        entries["a"] = file["a_identity"] * np.eye(width) + (file["a_weights"] * left).T @ right
    return entries


def script(x: str, y: str) -> list[tuple[str, str]]:
    """Return the edits from x to y, with an empty side for an insertion or a deletion."""
    table = np.add.outer(np.arange(len(x) + 1), np.arange(len(y) + 1))
    for i, j in np.ndindex(len(x), len(y)):
        table[i + 1, j + 1] = min(table[i, j] + (x[i] != y[j]), table[i, j + 1] + 1, table[i + 1, j] + 1)
    edits, i, j = [], len(x), len(y)
    while i or j:
        if i and j and table[i, j] == table[i - 1, j - 1] + (x[i - 1] != y[j - 1]):
            edits.append((x[i - 1], y[j - 1]))
        elif i and table[i, j] == table[i - 1, j] + 1:
            edits.append((x[i - 1], ""))
        else:
            edits.append(("", y[j - 1]))
        i, j = i - len(edits[-1][0]), j - len(edits[-1][1])
    return [(gone, come) for gone, come in edits if gone != come]


def edit_cost(x: str, y: str, costs: Meta | None) -> float:
    """Return the number of edits, or their cost."""
    if costs is None:
        return len(script(x, y))
    letters = ["", *map(chr, costs["letters"])]
    pairs = [(gone, come) for gone in letters for come in letters]
    prices: dict[tuple[str, str], float] = dict(zip(pairs, costs["values"], strict=True))
    return float(sum(prices.get(edit, float(costs["unknown"])) for edit in script(x, y)))


def warped(x: Matrix, y: Matrix, band: int) -> float:
    """Return the distance under dynamic time warping."""
    table = np.full((len(x) + 1, len(y) + 1), np.inf)
    table[0, 0] = 0
    for i, j in np.ndindex(len(x), len(y)):
        if band == 0 or -band - max(0, len(y) - len(x)) <= i - j <= band + max(0, len(x) - len(y)):
            table[i + 1, j + 1] = (x[i] - y[j]) ** 2 + min(table[i, j], table[i, j + 1], table[i + 1, j])
    return float(np.sqrt(table[-1, -1]))


def to_objects(kernel: Meta, rows: Any, file: Any, name: str) -> Matrix:
    """Return the similarity of each raw row to each saved object."""
    width = kernel.get("width", 0)
    if kernel["measure"] == "precomputed":
        return np.asarray(np.array(rows)[:, file[name + "_columns"][:, 0]] / (width or 1))
    if kernel["measure"] == "edit":
        d = np.array([[edit_cost(x, y, kernel.get("costs")) for y in json.loads(file[name + ".json"])] for x in rows])
    else:
        saved = np.split(file[name + "_values"][:, 0], file[name + "_starts"][1:-1, 0])
        d = np.array([[warped(x, y, kernel.get("band", 0)) for y in saved] for x in rows])
    return np.asarray(2 * np.exp(-d / width) - 1 if width else -d)
