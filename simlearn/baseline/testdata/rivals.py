"""Writes rivals.json: Poisson learning in dense NumPy, and scikit-learn's SVC and class weights.

Run it in this folder.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import linear_model, neighbors, preprocessing, svm

LABELED, ROWS = 36, 120
WEIGHTS: list[Any] = [None, "balanced", {0: 5.0}]


def data(classes: int) -> tuple[Any, Any]:
    """Give overlapping classes, of which the last is the largest."""
    random = np.random.default_rng(classes)
    y = np.minimum(np.arange(ROWS) % (classes + 2), classes - 1)
    x = random.normal(size=(ROWS, 4)) + 0.8 * random.normal(size=(classes, 4))[y]
    return np.round(x * [1, 3, 0.5, 9] + 2, 3), y[:LABELED]


def poisson(z: Any, y: Any, k: int) -> dict[str, Any]:
    distances = neighbors.kneighbors_graph(z, k, mode="distance").toarray()
    w = (distances > 0) * np.exp(-4 * (distances / distances.max(axis=1, keepdims=True)) ** 2)
    w = (w + w.T) / 2
    degrees, ones = w.sum(axis=1), np.eye(y.max() + 1)[y]
    b = np.pad(ones - ones.mean(axis=0), ((0, ROWS - len(y)), (0, 0)))
    u, walk, rounds = 0 * b, (np.arange(ROWS) < len(y)) / len(y), 0
    while rounds < 50 or abs(walk - degrees / degrees.sum()).max() > 1 / ROWS:
        u, walk, rounds = (b + w @ u) / degrees[:, None], w @ (walk / degrees), rounds + 1
    return {"rounds": rounds, "values": (u / np.sqrt((u**2).mean())).tolist()}


def svc(z: Any, y: Any, c: float, gamma: float, weights: Any) -> dict[str, Any]:
    width = gamma / z.shape[1] / z[:LABELED].var()
    model = svm.SVC(C=c, gamma=width, class_weight=weights, tol=1e-10, decision_function_shape="ovo")
    decisions = model.fit(z[:LABELED], y).decision_function(z[-10:]).reshape(10, -1)
    return {"values": (-decisions if y.max() == 1 else decisions).tolist()}  # so that a pair's first class is +1


def logistic(z: Any, y: Any, weights: Any) -> dict[str, Any]:
    model = linear_model.LogisticRegression(solver="newton-cg", tol=1e-12, class_weight=weights)
    return {"values": model.fit(z[:LABELED], y).predict_proba(z[-10:]).tolist()}


def linear_svm(z: Any, y: Any, weights: Any) -> dict[str, Any]:
    model = svm.LinearSVC(loss="hinge", tol=1e-10, max_iter=10**7, class_weight=weights, random_state=0)
    return {"values": model.fit(z[:LABELED], y).decision_function(z[-10:])[:, None].tolist()}


def cases(classes: int) -> dict[str, Any]:
    x, y = data(classes)
    z = preprocessing.scale(x)
    found = [{"method": "poisson", "settings": {"k": k}, **poisson(z, y, k)} for k in (3, 10)]
    long = {"k": 5, "scale": "none"}  # one column is then the longest by far, so a walk mixes slowly
    found.append({"method": "poisson", "settings": long, "labels": classes, **poisson(x, y[:classes], 5)})
    for number, weights in enumerate(WEIGHTS):
        for c, gamma in (1, 1), (30, 0.25):
            settings = {"c": c, "gamma": gamma, "tolerance": 1e-9}
            found.append({"method": "rbf-svm", "settings": settings, "weights": number, **svc(z, y, c, gamma, weights)})
        found.append({"method": "logistic", "settings": {}, "weights": number, **logistic(z, y, weights)})
        if classes == 2:  # with more, LIBLINEAR weighs only each rule's own class
            found.append({"method": "svm", "settings": {}, "weights": number, **linear_svm(z, y, weights)})
    return {"x": x.tolist(), "y": y.tolist(), "cases": found}


if __name__ == "__main__":
    Path("rivals.json").write_text(json.dumps([cases(2), cases(4)], separators=(",", ":")) + "\n")
