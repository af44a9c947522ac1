"""Logicals, labels, factors and missing values; MATLAB's files and compressed ones."""

import bz2
import gzip
import lzma
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

import lassodual as ld

FROM_R = Path(__file__).with_name("from_r")


@pytest.fixture
def read(tmp_path):
    def read(text, *target, response=None, **options):
        (tmp_path / "t.csv").write_text(text)
        if response is not None:
            (tmp_path / "y.txt").write_text(response)
            options["response"] = tmp_path / "y.txt"
        return ld.files.read_table(tmp_path / "t.csv", *target, **options)

    return read


def test_a_table_is_coded_as_r_codes_it():
    table = ld.files.read_table(FROM_R / "table.csv", factor=["site", "cyl"], drop_incomplete=True)
    coded = pd.read_csv(FROM_R / "coded.csv")
    assert table.A.tolist() == coded.to_numpy().tolist()
    assert table.columns == ("dose (mg)", *coded.columns[1:-1], "treated")
    assert "2 of 10 rows are incomplete" in table.notes[-1]
    path = pd.read_csv(FROM_R / "path.csv", index_col=0)
    for name in ("path.csv", "path.txt"):
        found = ld.files.read_coefficient_table(FROM_R / name, table.columns)
        np.testing.assert_allclose(np.vstack([found.intercepts, found.X]), path, rtol=1e-6)


@pytest.mark.parametrize(("yes", "no"), [("TRUE", "FALSE"), ("T", "F"), ("True", "False")])
@pytest.mark.parametrize("header", ["a,T,y\n", ""])
def test_logicals_are_one_and_zero(read, yes, no, header):
    table = read(f"{header}2.5,{yes},{no}\n3,{no},{yes}\n", "last")
    assert (table.A.tolist(), table.y.tolist()) == ([[2.5, 1], [3, 0]], [0, 1])


def test_t_and_f_may_be_names_or_levels(read):
    assert read("T,F\n1,2\n", "last").columns == read("T,F\nT,F\n", "F").columns == ("T",)
    assert read("sex,y\nF,1\nM,2\n", factor=["sex"]).columns == ("sexM",)
    assert read("g,y\nF,1\nT,2\n", factor=["g"]).columns == ("gTRUE",)


def test_levels_that_look_alike_are_told(read):
    table = read("g,y\nE\u0301,1\nÉ,2\né,3\n", factor=["g"])
    assert table.notes == ("column 'g' has 'É', 'é' as separate levels",)


def test_a_response_of_labels_or_of_several_columns(read):
    assert read("a;y\n1,5;no\n2;yes, sure\n").y.tolist() == ["no", "yes, sure"]
    assert read("a,y\n1,0\n2,2+\n", factor=["y"]).y.tolist() == ["0", "2+"]
    table = read("u,a,v\n1,2,3\n4,5,6\n", ["v", "u"])
    assert (table.y.tolist(), table.tasks, table.columns) == ([[3, 1], [6, 4]], ("v", "u"), ("a",))


def test_only_the_columns_in_use_make_a_row_incomplete(read):
    text = "a,note,w,y\n1,,1,u\nNA,,1,v\n3,x,,v\n4,,2,\n5,NA,3,v\n"
    table = read(text, drop=["note"], sample_weight="w", drop_incomplete=True)
    assert (table.A.ravel().tolist(), table.y.tolist()) == ([1, 5], ["u", "v"])
    assert table.sample_weight.tolist() == [1, 3]
    assert table.notes == ("3 of 5 rows are incomplete, and left out",)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("sex,y\nF,1\nM,2\n", {}, "row 3, column 'sex', holds 'M'.*--factor.*--drop"),
        ("rain,y\nT,1\n0.5,2\n", {}, "row 2, column 'rain', holds 'T'"),
        ("rain,y\n0.5,1\nT,2\n", {}, "row 3.*'rain', holds 'T'"),
        ("a,y\n1,?\n2,3\n", {}, "row 2, column 'y', holds '.'"),
        ("a,y\nNA,1\n2,3\n", {}, "row 2.*--drop-incomplete"),
        ("a,y\n,1\nu,3\nv,4\n", {"factor": ["a"]}, "row 2.*--drop-incomplete"),
        ("a,y\n1,u\n2,NA\n", {}, "row 3.*--drop-incomplete"),
        ("a,y\n1,2\n5x,3\n", {"drop_incomplete": True}, "row 3.*'5x'"),
        ("a,b,y\n1,,2\n2,,3\n", {"drop_incomplete": True}, "every row"),
        ("a,y\nu,1\nu,2\n", {"factor": ["a"]}, "one level"),
        ("a,av,y\nu,1,1\nv,2,2\n", {"factor": ["a"]}, "two columns are named 'av'"),
        ("a,y\nu,1\nv,2\nTotal,3\n", {"factor": ["a"]}, "sums up"),
    ],
)
def test_refusals_name_the_option_that_helps(read, text, options, message):
    with pytest.raises(ld.InputError, match=message):
        read(text, **options)


@pytest.mark.parametrize(
    "text",
    [
        '"1" 1 2\n"2" 3 5\n"3" 4 9\n',
        '"7",1,2\n"2",3,5\n"3",4,9\n',
        '"a" "y"\n"7" 1 2\n"2" 3 5\n"3" 4 9\n',
        ",Unnamed: 0,a,y\n0,0,1,2\n1,1,3,5\n2,2,4,9\n",
        '"1","2"\n"3","5"\n"4","9"\n',
        '"1,0",2\n"3,0",5\n"4,0",9\n',
    ],
)
def test_row_names_are_no_column(read, text):
    table = read(text, "last")
    assert (table.A.tolist(), table.y.tolist()) == ([[1], [3], [4]], [2, 5, 9])


def test_quoted_words_name_rows_under_no_header(read):
    table = read('"Mazda RX4" 1 2\n"Valiant" 3 5\n"Fiat 128" 4 9\n', "last")
    assert (table.A.tolist(), table.y.tolist()) == ([[1], [3], [4]], [2, 5, 9])


def test_a_dropped_column_is_no_factor(read):
    with pytest.raises(ld.InputError, match="'g' is dropped"):
        read("y,a,g\n1,2,u\n3,4,v\n", "y", drop=["g"], factor=["g"])


NAMED_ROWS = ",a\nu,1\nv,2\nw,3\n"


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        (",y\nw,30\nu,10\nv,20\n", [10, 20, 30]),
        ("0    10\n1    20\n2    30\ndtype: int64\n", [10, 20, 30]),
        ('"1" 10\n"2" 20\n"3" 30\n', [10, 20, 30]),
        ("TRUE\nFALSE\nTRUE\n", [1, 0, 1]),
        ("kind\nred fox\nhare\nhare\n", ["red fox", "hare", "hare"]),
        ('"","x"\n"w","no"\n"u","yes"\n"v","no"\n', ["yes", "no", "no"]),
    ],
)
def test_a_response_in_its_own_file(read, response, expected):
    assert read(NAMED_ROWS, response=response).y.tolist() == expected


@pytest.mark.parametrize(
    ("response", "message"),
    [
        ("u,a,b\nv,a,b\nw,c,b\n", "several"),
        ("u\nv\nw\n", "new in every"),
        ("kind\na\na\n", "could be a heading"),
        ("a\nb\na\nb\n", "one more"),
    ],
)
def test_refused_labels(read, response, message):
    with pytest.raises(ld.InputError, match=message):
        read(NAMED_ROWS, response=response)


def test_a_response_file_follows_the_rows_of_the_table(read):
    table = read(NAMED_ROWS.replace("1", "NA"), response="5\n6\nNA\n", drop_incomplete=True)
    assert (table.A.tolist(), table.y.tolist()) == ([[2]], [6])
    table = read(NAMED_ROWS, response=",s,t\nw,5,6\nu,1,2\nv,3,4\n", multitask=True)
    assert table.y.tolist() == [[1, 2], [3, 4], [5, 6]]
    with pytest.raises(ld.InputError, match="row label 'w', and y has not"):
        read(NAMED_ROWS, response="u,1\nv,2\nz,3\n")


@pytest.mark.parametrize("wrap", [np.array, sparse.csc_array])
def test_matlab(wrap, tmp_path):
    A = [[1.0, 7], [np.nan, 7], [0, 9]]
    io.savemat(file := tmp_path / "d.mat", {"X": wrap(A), "b": [4, 5, 6], "lambda": 1})
    table = ld.files.read_table(file, factor=["2"], drop_incomplete=True)
    assert (table.design.dense().tolist(), table.y.tolist()) == ([[1, 0], [0, 1]], [4, 6])
    assert (table.columns, table.design.sparse) == (("1", "X29"), wrap is not np.array)
    with pytest.raises(ld.InputError, match=r"data row 2 .*--drop-incomplete"):
        ld.files.read_table(file)
    whole = file.read_bytes()
    for damaged, message in ((whole[:150], "not a valid"), (whole[:124] + b"\0\2IM", "-v7")):
        file.write_bytes(damaged)
        with pytest.raises(ld.InputError, match=message):
            ld.files.read_table(file)


@pytest.mark.parametrize(("suffix", "packer"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_files(suffix, packer, tmp_path):
    (tmp_path / "t.csv").write_text("a,y\r\n1,2\r\n3,4\r\n")
    (tmp_path / "a1a").write_text("2 1:1\n4 1:3\n")
    np.savez(tmp_path / "t.npz", A=[[1], [3]], y=[2, 4])
    io.savemat(tmp_path / "t.mat", {"A": [[1], [3]], "y": [2, 4]})
    for plain in list(tmp_path.iterdir()):
        packed = packer.compress(plain.read_bytes())
        (file := tmp_path / f"{plain.name}.{suffix}").write_bytes(packed)
        table = ld.files.read_table(file)
        assert (table.design.dense().tolist(), table.y.tolist()) == ([[1], [3]], [2, 4])
        for damaged in (packed[:-5], plain.read_bytes()):
            file.write_bytes(damaged)
            with pytest.raises(ld.InputError, match=f"not a whole .{suffix} file"):
                ld.files.read_table(file)


def test_a_file_that_unpacks_past_the_memory_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("lassodual.memory.available", lambda: 0)
    (tmp_path / "t.gz").write_bytes(gzip.compress(bytes(2**20)) * 1000)
    with pytest.raises(ld.InputError, match=r"Unpacking.*memory"):
        ld.files.read_table(tmp_path / "t.gz")


def test_a_factor_of_many_levels_stays_sparse(read):
    text = "v,g,y\n" + "".join(f"{i}.5,k{i // 2:03},1\n" for i in range(2000))
    A = read(text, factor=["g"]).A
    assert (A.shape, A.nnz) == ((2000, 1000), 2000 + 1998)
    assert (A[5, 0], A[5, 2]) == (5.5, 1)
