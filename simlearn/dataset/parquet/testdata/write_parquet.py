"""Writes small tables as pandas and Arrow save them, for the reader's tests."""

import datetime
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

HERE = Path(__file__).parent
X = [[1.5, 0, -2], [0, 4, 0.25], [3, 0, 0], [-8, 100, 6]]
KINDS = ["a", "bé", None, "a"]

if __name__ == "__main__":
    frame = pd.DataFrame(X, columns=["höhe", "mass", "猫"], index=[7, 3, 9, 5]).astype({"mass": "uint8"})
    frame["kind"] = pd.Categorical(KINDS)
    frame.to_parquet(HERE / "pandas.parquet")
    embeddings = {
        "id": pa.array([2**63 + 1 + i for i in range(4)], pa.uint64()),
        "label": [True, False, None, True],
        "embedding": pa.array(X, pa.list_(pa.float32(), 3)),
    }
    parquet.write_table(pa.table(embeddings), HERE / "embeddings.parquet", compression="zstd", row_group_size=3)
    odd = {
        "day": [datetime.date(2020, 1, 1 + i) for i in range(4)],
        "tags": [["x"], [], ["y", "z"], None],
        "ragged": [[1.0, 2.0], [3.0, 4.0, 5.0], [1.0], [2.0]],
        "gaps": [[1.0, 2.0], None, [3.0, 4.0], [5.0, None]],
        "class": KINDS,
    }
    parquet.write_table(pa.table(odd), HERE / "odd.parquet", compression="gzip", data_page_version="2.0")
