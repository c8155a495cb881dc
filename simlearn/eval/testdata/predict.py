"""Predicts with a saved goodsim model, using only NumPy and what docs/files.md says.

    python predict.py ROWS.npy MODEL...

It prints a JSON list of labels for each model. ROWS holds raw rows, in the order of the model's features.
It may also be a .json list of them, as objects must be.
"""

import io
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from few_labels import distances, mixture_scores, poisson_scores, rbf_wins
from kinds import made_dense, to_objects
from numpy.typing import NDArray
from shapes import shaped

Matrix = NDArray[np.float64]
Meta = dict[str, Any]
OBJECTS = ("strings", "series", "similarities")


def divided(top: Any, bottom: Any) -> Matrix:
    """Divide, with 0 wherever the divisor is 0."""
    return np.where(bottom == 0, 0.0, top / np.where(bottom == 0, 1.0, bottom))


def unit(x: Matrix) -> Matrix:
    """Divide each row by its norm."""
    return divided(x, np.linalg.norm(x, axis=1, keepdims=True))


def scaled(x: Matrix, scaler: Meta) -> Matrix:
    """Scale raw rows as the training rows were."""
    z = divided(x - np.array(scaler["center"]), np.array(scaler["spread"]))
    return unit(z) if scaler["scale"] in ("row", "tfidf") else z


def square(a: Matrix) -> Matrix:
    """Return a matrix whole, if only its diagonal was saved."""
    return np.diag(a[0]) if len(a) == 1 else a


def measured(measure: str, x: Matrix, y: Matrix, a: Matrix) -> Matrix:
    """Score all pairs as the neighbour rules do, with the query on the left."""
    if measure == "euclidean":
        return -distances(x, y)
    xx, yy = np.sum(x * x, axis=1)[:, None], np.sum(y * y, axis=1)[None]
    return divided(x @ a @ y.T, {"cosine": np.sqrt(xx * yy), "dice": xx + yy, "jaccard": xx + yy - x @ y.T}[measure])


def by_neighbours(scores: Matrix, classes: NDArray[np.int64], k: int, rule: str, weights: list[float] | None) -> int:
    """Apply the kNN or SkNN rule to one query's scores."""
    order = np.argsort(-scores, kind="stable")
    ranked = classes[order]
    if rule == "sknn" and weights is None:
        strength = {c: scores[order[ranked == c][:k]].mean() for c in ranked}
    else:
        strength = {c: np.sum(ranked[:k] == c) * (weights[c] if weights else 1) for c in ranked}
    return int(max(strength, key=lambda c: strength[c]))  # of equals the first, whose neighbour ranks best


def with_constant(x: Matrix, meta: Meta) -> Matrix:
    """Append the constant feature, unless it is 0."""
    return np.column_stack([x, np.full(len(x), meta["constant"])]) if meta["constant"] else x


def neighbour_scores(kind: str, meta: Meta, file: Any, x: Matrix) -> Matrix:
    """Score each query against each saved row."""
    if meta.get("rows_kind") in OBJECTS:
        return to_objects(meta["settings"] | {"measure": meta["settings"]["metric"]}, x, file, "rows")
    rows = file["rows"]
    if kind == "knn model":
        return measured(meta["settings"]["metric"], x, rows, np.eye(x.shape[1]))
    if kind == "kit knn model":
        x = x @ file["l"].T if meta["rank"] else x
        return measured(meta["metric"], x, rows, file["a"] if meta["has_a"] else np.eye(x.shape[1]))
    if kind == "metric model" and "cosine_center" in meta:
        return np.asarray(unit((x - np.array(meta["cosine_center"])) @ file["l"].T) @ unit(rows).T)
    if kind == "metric model":
        return -distances(x * file["l"] if meta["diagonal"] else x @ file["l"].T, rows)
    if kind in ("sila model", "oasis model"):
        return measured(meta["settings"].get("metric", "cosine"), x, rows, square(file["a"]))
    if kind == "sila low-rank model":
        return np.asarray(unit(with_constant(x, meta) @ file["l"].T) @ rows.T)
    x, rows = with_constant(x, meta), with_constant(rows, meta)
    if meta["norms_under_a"]:
        return unit(x @ square(file["l"]).T) @ unit(rows @ square(file["l"]).T).T
    return measured("cosine", x, rows, square(file["a"]))


def kernel(similarity: str, x: Matrix, landmarks: Matrix, a: Matrix, variance: float) -> Matrix:
    """Return K(x, u) for all pairs."""
    if similarity == "bilinear":
        return x @ a @ landmarks.T
    if similarity == "mahalanobis":
        return 1 - distances(x, landmarks, a)
    if similarity == "gaussian":
        return np.exp(-distances(x, landmarks, a) / (2 * variance))
    return measured(similarity, x, landmarks, a)


def rule_scores(meta: Meta, file: Any, x: Matrix) -> Matrix:
    """Return the score of each rule of a one-vs-rest model."""
    columns = []
    for i, rule in enumerate(meta["rules"]):
        a = square(file[f"a_{i}"]) if rule["has_a"] else np.eye(x.shape[1])
        k = kernel(rule["similarity"], x, file[f"landmarks_{i}"], a, rule["variance"])
        columns.append(k @ file[f"alpha_{i}"] + rule["bias"])
    return np.column_stack(columns)


def member_scores(meta: Meta, file: Any, suffix: str, x: Matrix) -> Matrix:
    """Return Σ α_j K(x, u_j) for each problem of one JSL fit."""
    if "objects" in meta:
        return np.asarray(to_objects(meta["objects"], x, file, "landmarks") @ file["alpha"].T)
    if (shape := meta["settings"].get("shape", "none")) != "none":
        x = shaped(shape, x, file["anchors"])
    landmarks, alphas = file["landmarks" + suffix], file["alpha" + suffix]
    similarity, columns = meta["settings"]["similarity"], []
    for a, alpha in zip(np.split(file["a" + suffix], len(alphas)), alphas, strict=True):
        columns.append(kernel(similarity, x, landmarks, square(a), meta.get("variance", 0)) @ alpha)
    return np.column_stack(columns)


def jsl_scores(meta: Meta, file: Any, x: Matrix) -> Matrix:
    """Return the weighted sum of the members' scores, and the offsets."""
    members = meta.get("members", [meta | {"weight": 1}])
    scores = sum(m["weight"] * member_scores(m, file, f"_{i}" if i else "", x) for i, m in enumerate(members))
    return np.asarray(scores + np.array(meta.get("offsets", 0)))


SCORERS = {
    "jsl model": jsl_scores,
    "kit one-vs-rest model": rule_scores,
    "mixture model": mixture_scores,
    "poisson model": poisson_scores,
    "rbf-svm model": rbf_wins,
}


def predict(path: str | io.BytesIO, raw: Any) -> list[str]:
    """Return a label for each raw row."""
    with np.load(path) as archive:
        envelope = json.loads(archive["meta.json"])
        if (envelope["format"], envelope["version"]) != ("goodsim", 1):
            raise ValueError(f"{path} is not in version 1 of goodsim's format")
        kind, meta = envelope["kind"], envelope["meta"]
        file = made_dense(archive, len(meta["features"]))
        if kind == "pca model":
            return predict(io.BytesIO(file["inner.model"]), (raw - np.array(meta["center"])) @ file["axes"].T)
        x = raw if meta.get("rows_kind") in OBJECTS else scaled(raw, meta["scaler"])
        if kind == "mixture model" and "objects" in meta:
            x = to_objects(meta["objects"], raw, file, "references")
        if "tie_order" in meta:
            scorer = SCORERS.get(kind)
            scores = scorer(meta, file, x) if scorer else x @ file["weights"].T + file["biases"].T
            if scores.shape[1] == 1:
                scores = np.column_stack([np.zeros(len(x)), scores])
            order = np.array(meta["tie_order"])
            chosen = list(order[scores[:, order].argmax(axis=1)])
        else:
            rule, classes = meta.get("settings", {}) | meta, file["classes"][:, 0]
            pairs = neighbour_scores(kind, meta, file, x)
            weights = meta.get("class_weights")
            chosen = [by_neighbours(row, classes, rule["k"], rule.get("rule", "knn"), weights) for row in pairs]
    return [meta["classes"][c] for c in chosen]


if __name__ == "__main__":
    source = Path(sys.argv[1])
    given = json.loads(source.read_text()) if source.suffix == ".json" else np.load(source)
    for model in sys.argv[2:]:
        print(json.dumps(predict(model, given)))
