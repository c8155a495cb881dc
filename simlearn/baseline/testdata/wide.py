"""Writes wide.json: scikit-learn's answers for NCA with fewer components, and for linear models on wide rows.

Run it in this folder. The rows come from a formula, which wide_test.go repeats.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import logsumexp
from sklearn import decomposition, linear_model, neighbors, preprocessing, svm


def table(rows: int, columns: int) -> Any:
    i, j = np.ogrid[1 : rows + 1, 1 : columns + 1]
    return np.sin(i * j * (i + 3 * j) % 1009)


def data(rows: int, features: int, classes: int) -> tuple[Any, Any]:
    y = np.arange(rows) % classes
    return table(rows, features) + 0.2 * np.cos(np.outer(y + 1, np.arange(features))), y


def nca(x: Any, y: Any, rank: int) -> dict[str, Any]:
    """Give the loss and gradient at one map, and the principal axes."""
    model = neighbors.NeighborhoodComponentsAnalysis(n_components=rank)
    model.n_iter_ = 1
    loss, gradient = model._loss_grad_lbfgs(table(rank, x.shape[1]).ravel() / 2, x, y[:, None] == y, -1.0)
    axes = decomposition.PCA(rank, svd_solver="full").fit(x).components_
    return {"rank": rank, "objective": len(y) + loss, "gradient": gradient.tolist(), "axes": axes.tolist()}


def logistic(x: Any, y: Any) -> dict[str, Any]:
    model = linear_model.LogisticRegression(solver="newton-cg", tol=1e-12).fit(x, y)
    scores = model.decision_function(x)
    scores = scores if scores.ndim == 2 else np.column_stack([0 * scores, scores])
    return {"objective": (model.coef_**2).sum() / 2 + (logsumexp(scores, 1) - scores[np.arange(len(y)), y]).sum()}


def hinge(x: Any, y: Any) -> dict[str, Any]:
    model = svm.LinearSVC(loss="hinge", tol=1e-11, max_iter=10**7, random_state=0).fit(x, y)
    margins = np.where(y[:, None] == model.classes_, 1, -1) * model.decision_function(x)
    penalty = ((model.coef_**2).sum() + (model.intercept_**2).sum()) / 2
    return {"objective": penalty + np.maximum(0, 1 - margins).sum()}


def main() -> None:
    trials: list[tuple[str, Any, tuple[int, int, int], list[int]]] = [
        ("nca", nca, (300, 8, 3), [3]),
        ("nca", nca, (9, 14, 2), [1]),
        ("logistic", logistic, (400, 110, 4), []),
        ("logistic", logistic, (400, 110, 2), []),
        ("logistic", logistic, (30, 200, 5), []),
        ("svm", hinge, (400, 110, 4), []),
        ("svm", hinge, (30, 200, 5), []),
    ]
    cases = []
    for method, solve, shape, rest in trials:
        x, y = data(*shape)
        cases.append({"method": method, "shape": shape} | solve(preprocessing.scale(x), y, *rest))
    Path("wide.json").write_text(json.dumps(cases, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
