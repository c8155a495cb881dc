"""Writes one small table as NumPy, scikit-learn, pandas and openpyxl save it, for the readers' tests."""

import datetime
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
from numpy.lib import format as npy
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

HERE = Path(__file__).parent
X = np.array([[1.5, 0, -2], [0, 4, 0.25], [3, 0, 0], [-8, 100, 6]])
Y = np.array([0, 1, 1, 0])
NAMES = np.array(["höhe", "mass", "猫"])
KINDS = np.array(["a", "bé", "bé", "a"])


def write_numpy() -> None:
    """Cover each version, order and type of the format."""
    table = np.column_stack([X, Y])
    np.save(HERE / "plain.npy", table)
    np.save(HERE / "fortran.npy", np.asfortranarray(table.astype(">f4")))
    np.save(HERE / "text.npy", table.astype(str))
    with (HERE / "version2.npy").open("wb") as file:
        npy.write_array(file, table.astype("f2"), version=(2, 0))
    dtype = np.dtype([("höhe", "f4"), ("mass", "u1"), ("猫", ">f8"), ("class", "U2")], align=True)
    with (HERE / "fields.npy").open("wb") as file:
        npy.write_array(file, np.array([(*x, y) for x, y in zip(X, KINDS, strict=True)], dtype), version=(3, 0))
    np.savez(HERE / "positional.npz", X, Y)
    np.savez_compressed(HERE / "named.npz", data=X, target=KINDS, feature_names=NAMES, weights=np.ones(4))
    np.savez_compressed(HERE / "parts.npz", x_train=X.reshape(4, 1, 3), y_train=Y[:, None], x_test=-X, y_test=1 - Y)
    np.savez(HERE / "objects.npz", X=X, y=KINDS.astype(object))
    arrays = {}
    for code in ["i1", "<i2", ">i4", "<i8", "u1", ">u2", "<u4", "<u8"]:
        arrays[code] = np.array([[np.iinfo(code).min, np.iinfo(code).max]], code)
    arrays["f2"] = np.array([[-65504, 2.0**-24]], "f2")
    arrays["b1"] = np.array([[False, True]])
    np.savez_compressed(HERE / "types.npz", allow_pickle=False, **arrays)


def write_sparse() -> None:
    """Cover SciPy's layouts, and its arrays saved by hand."""
    folder, m = HERE / "sparse", np.array([[0, 2, 0], [0, 0, 0], [1, 0, 3]])
    sparse.save_npz(folder / "csr", sparse.csr_matrix(m.astype("f4")))
    sparse.save_npz(folder / "csc", sparse.csc_array(m), compressed=False)
    sparse.save_npz(folder / "coo", sparse.coo_array(m * 1.0))
    sparse.save_npz(folder / "dia", sparse.dia_matrix(m))
    np.save(folder / "labels", np.array(["a", "b", "a"]))
    c = sparse.csr_matrix(m)
    np.savez(folder / "labeled", data=c.data, indices=c.indices, indptr=c.indptr, shape=c.shape, y=[1, 0, 1])
    np.savez(folder / "damaged", data=c.data, indices=c.indices + 1, indptr=c.indptr, shape=c.shape)


def write_workbooks() -> None:
    """Write the table plainly, and as a person would lay it out."""
    frame = pd.DataFrame(X, columns=NAMES).assign(**{"class": KINDS})
    frame.to_excel(HERE / "pandas.xlsx")
    book = openpyxl.Workbook()
    book.active.title = "About"
    book.active["A1"] = "Measured in spring"
    sheet = book.create_sheet("Data")
    sheet["B2"] = "Heights and masses"
    sheet.merge_cells("B2:F2")
    for j, name in enumerate(["day", *NAMES, "class"]):
        sheet.cell(4, 2 + j, name)
    for i, row in enumerate(X):
        sheet.cell(5 + i, 2, datetime.date(2020, 3, 1 + i))
        for j, style in enumerate(["0", '#,##0.00 "days"', "[Red]0%"]):
            sheet.cell(5 + i, 3 + j, row[j]).number_format = style
        sheet.cell(5 + i, 6, KINDS[i])
    sheet.merge_cells("F6:F7")
    book.save(HERE / "typed.xlsx")
    sheet["F8"] = '=IF(C8<0,"a","b")'
    book.save(HERE / "formula.xlsx")


if __name__ == "__main__":
    write_numpy()
    write_sparse()
    write_workbooks()
    dump_svmlight_file(X, Y, str(HERE / "from0.svm"))
    dump_svmlight_file(X, Y, str(HERE / "from1.svm"), zero_based=False, comment="a table", query_id=[1, 1, 2, 2])
