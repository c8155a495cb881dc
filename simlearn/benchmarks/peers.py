"""Times FAISS, scikit-learn, HiGHS, rapidfuzz and tslearn for the Go command beside this file.

It reads one JSON request a line and writes one answer a line. Whatever a peer needs
in another form, such as unit rows or a sparse matrix, is made before its clock starts.
"""

import json
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import faiss
import highspy
import numpy as np
import sklearn
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors, NeighborhoodComponentsAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import LabelSpreading
from sklearn.svm import SVC, LinearSVC
from threadpoolctl import threadpool_info, threadpool_limits

Matrix = NDArray[np.floating[Any]]
Data = dict[str, Matrix]
Message = dict[str, Any]


def versions(_data: Data, _request: Message) -> Message:
    """Name the peers, and the BLAS kernels that they run on."""
    blas = {
        f"{pool['internal_api']} {pool['version']} ({pool.get('architecture')})"
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    }
    peers = f"FAISS {faiss.__version__}, scikit-learn {sklearn.__version__}, HiGHS {highspy.Highs().version()}"
    return {"versions": f"{peers}, on {', '.join(sorted(blas))}"}


def load(data: Data, request: Message) -> Message:
    """Replace the matrices that the other tasks work on."""
    data.clear()
    with np.load(request["path"]) as file:
        data.update({name: file[name] for name in file.files if name != "meta.json"})
    return {}


def unit_rows(data: Data, dtype: type[np.floating[Any]]) -> tuple[Matrix, Matrix]:
    """Return the rows and the queries at length 1. With no queries, the rows query themselves."""
    rows, queries = (
        (m / np.linalg.norm(m, axis=1, keepdims=True)).astype(dtype)
        for m in (data["rows"], data.get("queries", data["rows"]))
    )
    return rows, queries


def faiss_search(data: Data, request: Message) -> Message:
    """Build a flat inner-product index, and search it."""
    rows, queries = unit_rows(data, np.float32)
    start = time.perf_counter()
    index = faiss.IndexFlatIP(rows.shape[1])
    index.add(rows)
    _, found = index.search(queries, request["k"])
    return {"seconds": time.perf_counter() - start, "rows": found.tolist()}


def faiss_ranking(data: Data, request: Message) -> Message:
    """Give recall@k by FAISS, and mAP by NumPy in float32. A sort and a bisection spare it an argsort."""
    rows, _ = unit_rows(data, np.float32)
    classes = data["classes"].ravel()
    start = time.perf_counter()
    index = faiss.IndexFlatIP(rows.shape[1])
    index.add(rows)
    _, found = index.search(rows, request["k"] + 1)
    recall = np.mean(np.any(classes[found[:, 1:]] == classes[:, None], axis=1))
    members = {c: np.flatnonzero(classes == c) for c in set(classes)}
    precisions = []
    for first in range(0, len(rows), 500):
        for query, scores in enumerate(rows[first : first + 500] @ -rows.T, first):
            scores[query] = np.inf
            relevant = np.sort(scores[members[classes[query]]])[:-1]
            ranks = np.searchsorted(np.sort(scores), relevant, side="right")
            precisions.append(np.mean(np.arange(1, len(ranks) + 1) / ranks))
    return {"seconds": time.perf_counter() - start, "accuracies": [float(recall), float(np.mean(precisions))]}


def sklearn_search(data: Data, request: Message) -> Message:
    """Search by Euclidean distance on unit rows, which is scikit-learn's fast path to the cosine's order."""
    rows, queries = unit_rows(data, np.float64)
    start = time.perf_counter()
    model = NearestNeighbors(n_neighbors=request["k"], algorithm="brute").fit(rows)
    found = model.kneighbors(queries, return_distance=False)
    return {"seconds": time.perf_counter() - start, "rows": found.tolist()}


def sklearn_nca(data: Data, request: Message) -> Message:
    """Scale, learn NCA's matrix from the first rows, and classify the queries by kNN among all rows."""
    classes, first = data["classes"].ravel().astype(int), request["fit_rows"]
    start = time.perf_counter()
    scaler = StandardScaler()
    rows = scaler.fit_transform(data["rows"])
    nca = NeighborhoodComponentsAnalysis(request.get("components"), random_state=0).fit(rows[:first], classes[:first])
    knn = KNeighborsClassifier(request["k"]).fit(nca.transform(rows), classes)
    fitted = time.perf_counter()
    accuracy = np.mean(knn.predict(nca.transform(scaler.transform(data["queries"]))) == data["query_classes"].ravel())
    return {"fit_seconds": fitted - start, "seconds": time.perf_counter() - start, "accuracy": float(accuracy)}


def sklearn_svc(data: Data, _request: Message) -> Message:
    """Fit the Gaussian SVM with C = 10 on z-scores, which are made before its clock starts."""
    scaler = StandardScaler()
    rows = scaler.fit_transform(data["rows"])
    start = time.perf_counter()
    model = SVC(C=10).fit(rows, data["classes"].ravel().astype(int))
    fitted = time.perf_counter()
    accuracy = np.mean(model.predict(scaler.transform(data["queries"])) == data["query_classes"].ravel())
    return {"fit_seconds": fitted - start, "seconds": time.perf_counter() - start, "accuracy": float(accuracy)}


def sklearn_few(data: Data, request: Message) -> Message:
    """Score logistic regression, SVC and extra trees at their defaults. The scaling sees the unlabeled rows too."""
    warnings.filterwarnings("ignore", ".*failed to converge")
    scaler = (TfidfTransformer() if request.get("counts") else StandardScaler()).fit(data["rows"])
    classes = data["classes"].ravel().astype(int)
    rows, queries = scaler.transform(data["rows"][classes >= 0]), scaler.transform(data["queries"])
    models = LogisticRegression(), SVC(), ExtraTreesClassifier(random_state=0)
    fitted = [model.fit(rows, classes[classes >= 0]) for model in models]
    return {"accuracies": [float(np.mean(m.predict(queries) == data["query_classes"].ravel())) for m in fitted]}


def sklearn_spreading(data: Data, request: Message) -> Message:
    """Fit a PCA, and then LabelSpreading on the graph of nearest neighbours, which is its quicker kernel."""
    start = time.perf_counter()
    pca = PCA(request["components"], random_state=0)
    model = LabelSpreading(kernel="knn", n_neighbors=request["k"], alpha=0.9)
    warnings.filterwarnings("ignore", ".*without convergence")
    model.fit(pca.fit_transform(data["rows"]), data["classes"].ravel().astype(int))
    fitted = time.perf_counter()
    accuracy = np.mean(model.predict(pca.transform(data["queries"])) == data["query_classes"].ravel())
    return {"fit_seconds": fitted - start, "seconds": time.perf_counter() - start, "accuracy": float(accuracy)}


def numpy_product(data: Data, _request: Message) -> Message:
    """Multiply two matrices into memory that is ready, and give the product's norm."""
    product = np.ones((len(data["left"]), data["right"].shape[1]))
    start = time.perf_counter()
    np.matmul(data["left"], data["right"], out=product)
    return {"seconds": time.perf_counter() - start, "objective": float(np.linalg.norm(product))}


def sklearn_linear(data: Data, request: Message) -> Message:
    """Scale, fit a linear classifier with its default settings, and classify the queries."""
    warnings.filterwarnings("ignore", ".*failed to converge")  # it would come once for each timing
    model = {"svm": LinearSVC(loss="hinge", random_state=0), "logistic": LogisticRegression()}[request["solver"]]
    start = time.perf_counter()
    scaler = StandardScaler()
    model.fit(scaler.fit_transform(data["rows"]), data["classes"].ravel().astype(int))
    fitted = time.perf_counter()
    accuracy = np.mean(model.predict(scaler.transform(data["queries"])) == data["query_classes"].ravel())
    answer = {"fit_seconds": fitted - start, "seconds": time.perf_counter() - start, "accuracy": float(accuracy)}
    return answer | {"objective": linear_objective(model, scaler.transform(data["rows"]), data["classes"].ravel())}


def linear_objective(model: Any, rows: Matrix, classes: Matrix) -> float:
    """Return what the model minimises, at C = 1. The SVM's bias has a penalty too."""
    scores, own = model.decision_function(rows).reshape(len(rows), -1), classes[:, None] == model.classes_
    penalty = (model.coef_**2).sum() / 2
    if isinstance(model, LinearSVC):
        margins = np.where(own[:, -scores.shape[1] :], scores, -scores)
        return float(penalty + (model.intercept_**2).sum() / 2 + np.maximum(0, 1 - margins).sum())
    return float(penalty - np.log(model.predict_proba(rows)[own]).sum())


def solve_hinge(constraints: Any, slacks: int, equalities: int, request: Message) -> Message:
    """Minimise the sum of the first variables.

    The rows are the margins, the equalities and the budget. The variables are the
    slacks, α⁺ and α⁻, and a free one for each equality.
    """
    matrix = sparse.csc_matrix(constraints)
    inf, bounded = highspy.kHighsInf, matrix.shape[1] - equalities
    lp = highspy.HighsLp()
    lp.num_row_, lp.num_col_ = matrix.shape
    lp.col_cost_ = np.r_[np.ones(slacks), np.zeros(matrix.shape[1] - slacks)]
    lp.col_lower_ = np.r_[np.zeros(bounded), np.full(equalities, -inf)]
    lp.col_upper_ = np.full(matrix.shape[1], inf)
    lp.row_lower_ = np.r_[np.ones(slacks), np.zeros(equalities), -inf]
    lp.row_upper_ = np.r_[np.full(slacks, inf), np.zeros(equalities), request["budget"]]
    lp.a_matrix_.start_, lp.a_matrix_.index_, lp.a_matrix_.value_ = matrix.indptr, matrix.indices, matrix.data
    solver = highspy.Highs()
    options = {"output_flag": False, "threads": 1, "presolve": "off", "solver": request["solver"]}
    for option, value in options.items():
        solver.setOptionValue(option, value)
    solver.passModel(lp)
    start = time.perf_counter()
    solver.run()
    seconds = time.perf_counter() - start
    if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        raise RuntimeError(f"HiGHS ended with {solver.getModelStatus()}")
    return {"seconds": seconds, "objective": solver.getInfo().objective_function_value}


def highs_dense(data: Data, request: Message) -> Message:
    """Solve the α step from the whole matrix of signed similarities."""
    m = data["left"] @ data["right"].T if "right" in data else data["left"]
    rows, columns = m.shape
    ones = np.ones((1, columns))
    return solve_hinge(sparse.bmat([[sparse.eye(rows), m, -m], [None, ones, ones]]), rows, 0, request)


def highs_factored(data: Data, request: Message) -> Message:
    """Solve the α step from the low-rank factors that goodsim uses, through w = rightᵀα."""
    left, right = data["left"], data["right"]
    rows, rank = left.shape
    ones = np.ones((1, len(right)))
    blocks = [
        [sparse.eye(rows), None, None, left],
        [None, right.T, -right.T, -sparse.eye(rank)],
        [None, ones, ones, None],
    ]
    return solve_hinge(sparse.bmat(blocks), rows, rank, request)


def counts(data: Data, name: str) -> tuple[Any, Matrix]:
    """Return sparse rows and their classes."""
    starts, indices = (data[f"{name}_{part}"].ravel().astype(np.int32) for part in ("starts", "indices"))
    shape = (len(starts) - 1, int(data["features"].item()))
    rows = sparse.csr_matrix((data[f"{name}_values"].ravel(), indices, starts), shape=shape)
    return rows, data[f"{name}_classes"].ravel()


def sklearn_sparse_knn(data: Data, request: Message) -> Message:
    """Time tf-idf, a fit and the queries."""
    rows, queries = counts(data, "rows"), counts(data, "queries")
    model = make_pipeline(TfidfTransformer(), KNeighborsClassifier(request["k"], metric="cosine"))
    start = time.perf_counter()
    accuracy = model.fit(*rows).score(*queries)
    return {"seconds": time.perf_counter() - start, "accuracy": accuracy}


def sklearn_sparse_search(data: Data, request: Message) -> Message:
    """Time the search of each row among the others."""
    rows = TfidfTransformer().fit_transform(counts(data, "rows")[0])
    start = time.perf_counter()
    NearestNeighbors(n_neighbors=request["k"], metric="cosine").fit(rows).kneighbors()
    return {"seconds": time.perf_counter() - start}


def sklearn_sparse_svm(data: Data, request: Message) -> Message:
    """Time tf-idf and a fit under one loss."""
    rows, model = counts(data, "rows"), make_pipeline(TfidfTransformer(), LinearSVC(loss=request["solver"]))
    start = time.perf_counter()
    model.fit(*rows)
    return {"seconds": time.perf_counter() - start, "accuracy": model.score(*counts(data, "queries"))}


def rapidfuzz_edit(data: Data, _request: Message) -> Message:
    """Time the matrix of edit distances, and give its largest difference from ours."""
    queries, rows = (["".join(chr(int(c)) for c in row if c) for row in data[name]] for name in ("queries", "rows"))
    start = time.perf_counter()
    distances = process.cdist(queries, rows, scorer=Levenshtein.distance, workers=1)
    return {"seconds": time.perf_counter() - start, "objective": float(np.abs(data["ours"] + distances).max())}


def tslearn_dtw(data: Data, _request: Message) -> Message:
    """Time the matrix of warped distances once it is compiled, and give its largest difference from ours."""
    from tslearn.metrics import cdist_dtw  # it takes seconds to import

    cdist_dtw(data["queries"][:1], data["rows"][:1])
    start = time.perf_counter()
    distances = cdist_dtw(data["queries"], data["rows"])
    return {"seconds": time.perf_counter() - start, "objective": float(np.abs(data["ours"] + distances).max())}


def main() -> None:
    """Answer requests until standard input ends."""
    tasks: dict[str, Callable[[Data, Message], Message]] = {
        task.__name__: task
        for task in (
            versions,
            load,
            faiss_search,
            faiss_ranking,
            sklearn_search,
            sklearn_nca,
            sklearn_svc,
            sklearn_few,
            sklearn_spreading,
            numpy_product,
            sklearn_linear,
            sklearn_sparse_knn,
            sklearn_sparse_search,
            sklearn_sparse_svm,
            rapidfuzz_edit,
            tslearn_dtw,
            highs_dense,
            highs_factored,
        )
    }
    data: Data = {}
    for line in sys.stdin:
        request = json.loads(line)
        with threadpool_limits(request.get("threads", 1)):
            print(json.dumps(tasks[request["task"]](data, request)), flush=True)


if __name__ == "__main__":
    main()
