"""Scores rows with the saved models of the mixture, Poisson learning and the Gaussian SVM, for predict.py."""

from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]
Meta = dict[str, Any]


def distances(x: Matrix, y: Matrix, a: Matrix | None = None) -> Matrix:
    """Return (x − y)ᵀA(x − y) for all pairs."""
    gaps = x[:, None] - y[None]
    return np.asarray(np.sum((gaps if a is None else gaps @ a) * gaps, axis=2))


def extended(x: Matrix, points: Matrix, values: Matrix, k: int) -> Matrix:
    """Give each row the weighted mean of the values of its k nearest points."""
    squares = distances(x, points)
    nearest = np.argsort(squares, axis=1, kind="stable")[:, : min(k, len(points) - 1)]
    squares = np.take_along_axis(squares, nearest, axis=1)
    weights = np.exp(-4 * squares / np.maximum(squares[:, -1:], 1e-300))
    return np.asarray(np.einsum("ik,ikc->ic", weights / weights.sum(axis=1, keepdims=True), values[nearest]))


def poisson_scores(meta: Meta, file: Any, x: Matrix) -> Matrix:
    """Extend u from the training rows."""
    return extended(x, file["rows"], file["u"], meta["k"])


def rbf_wins(meta: Meta, file: Any, x: Matrix) -> Matrix:
    """Count the pairs that each class wins."""
    k = np.exp(-meta["gamma"] * distances(x - file["center"], file["vectors"]))
    classes, alpha, wins = file["classes"][:, 0], file["alpha"], np.zeros((len(x), len(meta["classes"])))
    for (first, second), bias in zip(combinations(meta["tie_order"], 2), file["biases"][:, 0], strict=True):
        margins = k @ ((classes == first) * alpha[:, second] - (classes == second) * alpha[:, first]) + bias
        wins[:, first] += margins >= 0
        wins[:, second] += margins < 0
    return wins


def viewed(meta: Meta, file: Any, number: int, x: Matrix) -> Matrix:
    """Return scaled rows in one of a mixture's views."""
    if number < 0:
        return x
    view, shape = meta["views"][number], meta["shapes"][number]
    x = viewed(meta, file, view["from"], x)
    if view["root"]:
        x = np.sign(x) * np.sqrt(np.abs(x))
    if shape["quantiles"]:
        x = np.sign(x[:, :, None] - file[f"quantiles_{number}"]).mean(axis=2) / 2
    x = (x - np.array(view["center"] or 0)) * np.array(view["factors"] or 1)
    if shape["outputs"]:
        x = x @ file[f"map_{number}"].T
    return x / np.maximum(1e-100, np.linalg.norm(x, axis=1, keepdims=True)) if view["unit"] else x


def mixture_scores(meta: Meta, file: Any, x: Matrix) -> Matrix:
    """Sum the candidates' weighted scores."""
    total = np.zeros((len(x), len(meta["classes"])))
    for i, c in enumerate(meta["candidates"] or []):
        rows, landmarks = (viewed(meta, file, c["view_number"], m) for m in (x, file["landmarks"]))
        if c["similarity"] == "diffusion":
            scores = extended(rows, file[f"points_{i}"], file[f"field_{i}"], meta["settings"]["k"])
        elif c["similarity"] == "gaussian":
            scores = np.exp(-distances(rows, landmarks) / (2 * c["width"])) @ file[f"alpha_{i}"]
        elif c["similarity"] == "manhattan":
            scores = np.exp(-np.abs(rows[:, None] - landmarks).sum(axis=2) / c["width"]) @ file[f"alpha_{i}"]
        else:
            scores = rows @ landmarks.T @ file[f"alpha_{i}"]
        total += c["weight"] * (scores + c["offsets"])
    return total
