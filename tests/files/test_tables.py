import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

import lassodual as ld

CLEAN = "age,blood pressure,y\n1,0.25,-3\n4,5.5,6\n7,8,9.125\n"
DATA = np.array([[1, 0.25, -3], [4, 5.5, 6], [7, 8, 9.125]])
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SERIES = pd.Series([1.5, 0, -2])
ROW_NAMES = '"age","blood.pressure","y"\n"1",1,0.25,-3\n"2",4,5.5,6\n"5",7,8,9.125\n'


@pytest.fixture
def read(tmp_path):
    def read(text, target="y", name="t.csv", **options):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return ld.files.read_table(tmp_path / name, target, **options)

    return read


def assert_is_the_data(table):
    assert np.array_equal(np.column_stack([table.design.dense(), table.y]), DATA)


@pytest.mark.parametrize(
    ("text", "notes"),
    [
        (CLEAN, 0),
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), 0),
        (CLEAN.replace(",", "\t"), 0),
        (CLEAN.replace(",", ", ").replace("-", "−"), 0),
        (EUROPEAN, 0),
        (EUROPEAN.replace(";", "\t"), 0),
        ("\n" + CLEAN.replace("\n", ",\n\n,,,\n"), 0),
        (CLEAN.replace(",y", ", Y "), 0),
        ("Study of y\n\n" + CLEAN, 1),
        ("Study, 2024\n" + CLEAN, 1),
        ("Study; wave 2,,\n# y\n" + CLEAN, 2),
        ("sep=;\nStudy, 2024;;\n" + EUROPEAN, 2),
        ("# " + CLEAN, 0),
        ('"",' + ROW_NAMES, 1),
        ('Study\n"",' + ROW_NAMES.replace('"1"', "Mazda RX4"), 2),
        (ROW_NAMES.replace(",", " "), 1),
    ],
)
def test_tables_as_people_save_them(read, text, notes):
    table = read(text)
    assert_is_the_data(table)
    assert table.columns[0] == "age"
    assert len(table.notes) == notes


def test_columns_are_found_by_name(read):
    table = read(CLEAN, "Blood_Pressure", sample_weight="AGE")
    assert (table.columns, list(table.y)) == (("y",), [0.25, 5.5, 8])
    assert list(table.sample_weight) == [1, 4, 7]
    assert read("id,a,y\nu,1,2\nv,3,4\n", drop=["ID"]).columns == ("a",)


def test_columns_without_names_count_from_one(read):
    for target in ("3", "last"):
        assert_is_the_data(read(CLEAN.partition("\n")[2], target))
    assert_is_the_data(read(pd.DataFrame(DATA).to_csv(), "2"))
    assert_is_the_data(read(pd.DataFrame(DATA).to_csv(index=False), "2", header=True))


def test_floats_are_rounded_correctly(read):
    values = np.random.default_rng(0).standard_normal((500, 2)) * [1e-9, 1e11]
    table = read("a,y\n" + "".join(f"{a!r},{y!r}\n" for a, y in values.tolist()))
    assert np.array_equal(np.column_stack([table.A, table.y]), values)


def test_a_doubtful_mark_takes_an_option(read):
    with pytest.raises(ld.InputError, match="--decimal"):
        read("a\ty\n1,234\t2\n")
    assert read("a\ty\n1,234\t2\n", decimal=",").A[0, 0] == 1.234


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("5.5", ""), "row 3.*'blood pressure', is empty"),
        (CLEAN.replace(",6", ""), "row 3.*'y', is empty"),
        ("Title\n" + CLEAN.replace("0.25", "n/a"), "row 3.*'blood pressure', holds 'n/a'"),
        (CLEAN.replace("5.5", "nan"), "row 3.*'nan'"),
        (CLEAN.replace("5.5", "5_5"), "row 3.*'5_5'"),
        (CLEAN.replace("5.5", "1e999"), "beyond the range"),
        (CLEAN.replace("5.5", '"1,500"'), "thousands"),
        (CLEAN.replace("5.5", "5,5"), "row 3 has 4 cells"),
        (EUROPEAN.replace("5,5", "1.500"), "decimal mark"),
        ("a;y\n1.500;2\n", "thousands"),
        (CLEAN.replace("age", "y"), "two columns are named 'y'"),
        (CLEAN.replace("blood pressure", ""), "column 2 has values and no name"),
        ("a,y\n0.5,1,2\n0.7,3,4\n", "names 2 of 3"),
        ('"",' + ROW_NAMES + "Total,12,13.75,12.125\n", "sums up"),
        ("id,a,y\nu,1,2\nv,3,4\n", "--drop"),
        ("a,b\n1,2\n", "no column 'y'. The columns are 'a', 'b'"),
        ("a,y\n", "no data"),
        ("0,1,2\n3,4,5\n", "--header"),
        (CLEAN.encode("utf-16"), "UTF-8"),
    ],
)
def test_refusals(read, text, message):
    with pytest.raises(ld.InputError, match=f"t.csv: .*{message}"):
        read(text)


def test_a_damaged_first_row_is_not_taken_for_a_header(read):
    with pytest.raises(ld.InputError, match="names or data"):
        read("1,NA,3\n4,5,6\n7,8,9\n", "3")


def test_array_formats(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    A, y = DATA[:, :2], DATA[:, 2]
    np.save("all.npy", DATA)
    np.save("y.npy", y)
    np.savetxt("y.txt", y)
    np.savez("both.npz", X=A, y=y, alpha=1)
    sparse.save_npz("sparse.npz", sparse.csr_array(A))
    io.mmwrite("A.mtx", sparse.coo_array(A))
    io.mmwrite("all.mtx", DATA)
    io.mmwrite("y.mtx", y[:, None])
    for name, options in [
        ("all.npy", {"target": "last"}),
        ("both.npz", {}),
        ("sparse.npz", {"response": "y.npy"}),
        ("A.mtx", {"response": "y.txt"}),
        ("A.mtx", {"response": "y.mtx"}),
        ("all.mtx", {"target": "3"}),
    ]:
        assert_is_the_data(ld.files.read_table(name, **options))
    assert ld.files.read_table("both.npz").notes == ("the array 'alpha' is not used",)
    with pytest.raises(ld.InputError, match="--response"):
        ld.files.read_table("A.mtx")


@pytest.mark.parametrize("first", [0, 1])
def test_libsvm(read, first):
    text = "".join(f"{y} {first}:{a} {first + 1}:{b}\r\n" for a, b, y in DATA)
    table = read("\ufeff" + text, None, "housing_scale")
    assert_is_the_data(table)
    assert table.design.sparse
    assert table.columns == (str(first), str(first + 1))


@pytest.mark.parametrize("entry", ["1 1 2,5", "1 1 2.5.1", "1 1 2.5 7", "1 1", "3 1 2.5"])
def test_damaged_matrix_market(read, entry):
    with pytest.raises(ld.InputError, match=r"(?i)line 3"):
        read(f"%%MatrixMarket matrix coordinate real general\n2 2 1\n{entry}\n", "1", "t.mtx")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("array real symmetric\n3 3\n1\n2\n3\n4", "truncated.*6 entries, and 4"),
        ("array real skew-symmetric\n3 3\n1\n2", "truncated.*3 entries, and 2"),
        ("array real symmetric\n2 2\n1\n2\n2\n4", "too long"),
        ("array real symmetric\n3 2\n1\n2\n2\n4\n5", "square"),
        ("coordinate real general\n2 2 2\n1 1 1", "truncated"),
        ("coordinate real general\n2 2 2\n1 2 1\n1 2 1", "row 1, column 2 is given twice"),
        ("coordinate real symmetric\n2 2 2\n1 2 5\n2 1 5", "one triangle"),
        ("coordinate pattern symmetric\n2 2 2\n1 2\n2 1", "one triangle"),
        ("coordinate real skew-symmetric\n2 2 1\n1 1 5", "diagonal"),
    ],
)
def test_matrix_market_that_would_change_the_numbers(read, text, message):
    with pytest.raises(ld.InputError, match=message):
        read(f"%%MatrixMarket matrix {text}\n", "1", "t.mtx")


@pytest.mark.parametrize("wrap", [np.array, sparse.coo_array])
@pytest.mark.parametrize("matrix", [DATA + DATA.T, DATA - DATA.T])
def test_whole_symmetric_matrix_market(wrap, matrix, tmp_path):
    io.mmwrite(tmp_path / "t.mtx", wrap(matrix))
    assert "symmetric" in (tmp_path / "t.mtx").read_text()
    assert np.array_equal(ld.files.read_table(tmp_path / "t.mtx", "3").y, matrix[:, 2])


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a pickle was loaded",)


def test_no_pickle_is_loaded(tmp_path):
    np.save(tmp_path / "a.npy", np.array([[Trap()]]))
    np.savez(tmp_path / "b.npz", A=np.array([[Trap()]]), y=[1])
    (tmp_path / "c.npy").write_bytes(pickle.dumps(Trap()))
    for name in ("a.npy", "b.npz", "c.npy"):
        with pytest.raises(ld.InputError, match="pickle"):
            ld.files.read_table(tmp_path / name, "y")


@pytest.fixture
def coefficients(tmp_path):
    def coefficients(text, columns=("age", "blood pressure", "z")):
        path = tmp_path / ("c.json" if text[0] == "{" else "c.txt")
        path.write_text(text)
        return ld.files.read_coefficients(path, columns)

    return coefficients


@pytest.mark.parametrize(
    ("text", "intercept"),
    [
        ("1.5\n0\n-2\n", None),
        ("1.5, 0, -2", None),
        ("1,5;0;-2", None),
        ("coef\n1.5\n\n0\n-2", None),
        ("[ 1.5  0.\n -2. ]", None),
        ("[1.5, 0, -2]", None),
        ("# Saved 2024-01-02\n1.5\n0\n-2", None),
        (",z,age,blood pressure\ns0,-2,1.5,0", None),
        ('"","z","age","blood pressure"\n"1",-2,1.5,0', None),
        ("     [,1]\n[1,]  1.5\n[2,]  0.0\n[3,] -2.0", None),
        ("[1] 1.5 0.0\n[3] -2.0\n", None),
        (str(SERIES), None),
        (str(SERIES.sort_values()), None),
        (str(SERIES.rename_axis("term")), None),
        (SERIES.to_string(), None),
        (SERIES.to_frame().to_string(), None),
        (SERIES.to_frame("coef").to_string(), None),
        (SERIES.to_csv(header=False), None),
        ('"1" 1.5\n"2" 0\n"3" -2\n', None),
        (",0\n0,1.5\n1,0\n2,-2\n", None),
        ('"","x"\n"1",1.5\n"2",0\n"3",-2\n', None),
        (",0\nz,-2\nage,1.5\nblood pressure,0\n", None),
        ("Z,AGE,Blood Pressure,const\n-2,1.5,0,4\n", 4),
        ("term;value\nz;-2\nIntercept;4\nage;1,5\nblood_pressure;0\n", 4),
        ('"","s0"\n"(Intercept)",4\n"V1",1.5\n"V2",0\n"V3",-2\n', 4),
        (
            '4 x 1 sparse Matrix of class "dgCMatrix"\n     s0\n(Intercept)  4\nage  1.5\n'
            "blood pressure  .  \nz  -2\n",
            4,
        ),
        ("(Intercept)  age\n  4  1.5\nblood.pressure  z\n  0  -2\n", 4),
        ('{"z": -2, "age": 1.5, "blood pressure": 0}', None),
        ('{"x": [-2, 1.5, 0], "columns": ["z", "age", "blood pressure"], "intercept": 4}', 4),
    ],
)
def test_coefficients_as_tools_print_them(coefficients, text, intercept):
    found = coefficients(text)
    assert (list(found.x), found.intercept) == ([1.5, 0, -2], intercept)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1\n2\n", "expected 3 values"),
        ("1\n2\n3\n4\n", "intercept"),
        (str(pd.Series(np.ones(99))), "left out"),
        (str(np.ones(9999)), "left out"),
        (str(SERIES.set_axis([4, 7, 9])), "'4' is not a column"),
        ("NA\n1\n2\n3\n", "row 1.*'NA'"),
        ("age,1\nz,2\n", "no value for 'blood pressure'"),
        ("age,1\nAge,1\nz,2\n", "two values"),
        ("age,1\nheight,1\nz,2\n", "'height' is not a column"),
        ("age,1\nblood pressure,\nz,2\n", "row 2.*empty"),
        ("age,1,2\nblood pressure,1,2\nz,2,3\n", "several numbers"),
        ("1,5\n2,5\n3,5\n", "--decimal"),
        ("1,5\n2\n", "--decimal"),
        ("term,value\n(Intercept),#DIV/0!\nage,1\nblood pressure,2\nz,3\n", "row 2.*DIV"),
        ("(Intercept),\nage,1\nblood pressure,2\nz,3\n", "row 1.*empty"),
    ],
)
def test_refused_coefficients(coefficients, text, message):
    with pytest.raises(ld.InputError, match=message):
        coefficients(text)


@pytest.mark.parametrize("title", ["Sales, cleaned", "Report, 2024, v2", "2024"])
def test_a_title_may_be_as_wide_as_the_table(tmp_path, title):
    (tmp_path / "t.csv").write_text(f"{title}\na,Y\n1,2\n3,4\n")
    table = ld.files.read_table(tmp_path / "t.csv", "y")
    assert (table.columns, table.y.tolist(), len(table.notes)) == (("a",), [2, 4], 1)


def test_coefficients_as_pandas_prints_them(tmp_path):
    (tmp_path / "c.txt").write_text("b    1.5\na   -2.0\nName: coef, dtype: float64\n")
    assert ld.files.read_coefficients(tmp_path / "c.txt", ["a", "b"]).x.tolist() == [-2, 1.5]


MATRIX = pd.DataFrame([[3, 4.5], [7, 8], [1, 2]], ["x 2", "(Intercept)", "a"], ["u", "v"])


@pytest.mark.parametrize(
    ("text", "intercepts"),
    [
        (MATRIX.to_csv(), [7, 8]),
        (MATRIX.to_csv(sep=";", decimal=","), [7, 8]),
        (" " + MATRIX.to_csv().replace("\n", "\n "), [7, 8]),
        (MATRIX.to_string(), [7, 8]),
        (MATRIX.set_axis([0, 1], axis=1).to_string(), [7, 8]),
        ('{"x": [[1, 2], [3, 4.5]], "intercept": [7, 8]}', [7, 8]),
        ("1.0,2\n3,4.5\n", None),
        (",0,1\n0,1,2\n1,3,4.5\n", None),
    ],
)
def test_a_matrix_of_coefficients(text, intercepts, tmp_path):
    (tmp_path / "c").write_text(text)
    found = ld.files.read_coefficient_table(tmp_path / "c", ["a", "x 2"])
    assert found.X.tolist() == [[1, 2], [3, 4.5]]
    assert np.array_equal(found.intercepts, intercepts)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MATRIX.to_csv().replace(",8.0", ""), "row 3 has another count"),
        (MATRIX.to_csv().replace("8.0", "#DIV/0!"), "row 3.*DIV"),
        ("a 1\nb 2\n", "'b' is not a column"),
        ("1,2\n3,4\n5,6\n", "Transpose|intercept"),
    ],
)
def test_refused_matrices_of_coefficients(text, message, tmp_path):
    (tmp_path / "c").write_text(text)
    with pytest.raises(ld.InputError, match=message):
        ld.files.read_coefficient_table(tmp_path / "c", ["a", "x 2"])
