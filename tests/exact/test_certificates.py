import base64
import copy
import json
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csc_array

import lassodual as ld
from lassodual.certify import checker

STORED = Path(__file__).with_name("certificate-v1.json")
TWINS = [[1, 2, 1, 0], [3, 1, 3, 0], [0, 1, 0, 0], [2, 2, 2, 0]], [4, 7, 1, 6]
MODELS = {
    "twins": ld.lasso(*TWINS, 1, weights=[1, 1, 1, 0], intercept=True, sample_weight=[1, 2, 0, 1]),
    "ridge": ld.lasso(*TWINS, Fraction(1, 3), l2=0.5, positive=True),
    "irrational": ld.sqrt_lasso(*TWINS, 0.75),
    "jump": ld.sqrt_lasso([[1]], [3], 1),
    "interpolating": ld.sqrt_lasso([[1, 0, 1], [0, 1, 1]], [3, 4], 0.25, weights=[1, 1, 2]),
}


def places(node, route=()):
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield from places(node[key], (*route, key))
    else:
        yield route, node


def tampered(document, route, value, seal=False):
    node = changed = copy.deepcopy(document)
    for key in route[:-1]:
        node = node[key]
    node[route[-1]] = value
    return changed | {"sha256": checker.digest(changed)} if seal else changed


def others(value):
    if isinstance(value, bool) or value is None:
        return [not value]
    if isinstance(value, str) and value.lstrip("-").replace("/", "").isdigit():
        return [str(Fraction(value) + Fraction(side, 10**30)) for side in (-1, 1)] + [None]
    return [value + "x"] if isinstance(value, str) else [value + 1, value - 1]


@pytest.mark.parametrize("name", MODELS)
def test_any_changed_entry_is_rejected(name):
    document = json.loads(ld.prove(MODELS[name]).certificate.to_json())
    assert ld.check_certificate(document).verdict == "pass"
    for route, value in places(document):
        for other in others(value):
            assert not ld.check_certificate(tampered(document, route, other)), route
            # A fresh digest does not help a false claim. What runs along a ray stays true.
            free = "rays" in route or (name, route) == ("twins", ("solution", "x", 3))
            if route[0] in ("solution", "all_solutions", "radicand") and not free:
                assert not ld.check_certificate(tampered(document, route, other, True)), route


@pytest.mark.parametrize("name", ["twins", "irrational", "jump", "interpolating"])
def test_a_false_claim_of_uniqueness_is_rejected(name):
    document = ld.prove(MODELS[name]).certificate.to_dict()
    x = document["solution"]["x"]
    signs = np.sign(np.array(ld.exact(MODELS[name]).x, dtype=float)).astype(int)
    claim = {"unique": True, "x_lower": x, "x_upper": x, "kernel": {}, "rays": [], "extremes": []}
    claim |= {"support": np.flatnonzero(signs).tolist(), "signs": signs.tolist()}
    checked = ld.check_certificate(tampered(document, ["all_solutions"], claim, seal=True))
    assert "kernel is not shown to be complete" in checked.reason


def test_a_range_cut_short_is_rejected():
    document = ld.prove(ld.lasso([[1, 1]], [3], 1)).certificate.to_dict()
    claim = document["all_solutions"]
    claim["x_upper"][1] = "1"
    claim["extremes"][-1] |= {"move": {"0": "-1", "1": "1"}, "multipliers": {}}
    assert "may go further" in ld.check_certificate(document).reason


def test_the_solution_of_another_instance_is_rejected():
    document = ld.exact(MODELS["ridge"]).certificate.to_dict()
    for route, value in [(["alpha"], 1), (["l2"], 0), (["y", 0], 5), (["columns", 3], {"0": 99})]:
        assert not ld.check_certificate(tampered(document, ["instance", *route], value, True))


def test_it_reads_a_path_text_or_dict(tmp_path):
    certificate, file = ld.exact(MODELS["irrational"]).certificate, tmp_path / "proof.json"
    certificate.save(file)
    for source in (file, str(file), file.read_text(), json.loads(file.read_text()), certificate):
        assert ld.check_certificate(source).verdict == "pass"
    with pytest.raises(ld.InputError, match="Cannot write"):
        certificate.save(tmp_path / "absent" / "proof.json")


@pytest.mark.parametrize("source", ["{", "{}", "absent.json", None, [], {"format": checker.FORMAT}])
def test_what_is_no_certificate_fails(source):
    assert ld.check_certificate(source).verdict == "fail"


def test_numbers_longer_than_python_prints():
    found = ld.exact(ld.lasso([[1]], [1 + Fraction(1, 3**20000)], 0.5))
    assert ld.check_certificate(found.certificate.to_json()).verdict == "pass"
    assert "≈0.5" in repr(found)
    assert len(json.loads(found.to_json())["x"][0]) > 19000


@pytest.mark.parametrize("kind", [np.asarray, csc_array])
def test_a_large_matrix_is_packed_as_version_two(kind):
    rng = np.random.default_rng(0)
    A = rng.standard_normal((20, 900)) * (rng.random((20, 900)) < np.linspace(0, 1.5, 900))
    y = rng.standard_normal(20)
    document = json.loads(ld.prove(ld.lasso(kind(A), y, 8)).certificate.to_json())
    columns = document["instance"]["columns"]
    assert (document["version"], type(columns[0])) == (2, dict)
    assert np.array_equal(np.frombuffer(base64.b64decode(columns[-1]), "<f8"), A[:, -1])
    assert ld.check_certificate(document).verdict == "pass"
    for entries, reason in ((99 * y, "dual constraint"), (y * np.nan, "finite"), (y[1:], "160")):
        packed = base64.b64encode(entries.astype("<f8").tobytes()).decode()
        forged = tampered(document, ["instance", "columns", 0], packed, seal=True)
        assert reason in ld.check_certificate(forged).reason
    for version in (1, 3):
        assert not ld.check_certificate(tampered(document, ["version"], version, seal=True))


def test_a_small_matrix_stays_in_version_one():
    assert ld.exact(MODELS["twins"]).certificate.to_dict()["version"] == 1


def test_the_checker_runs_alone_on_the_stored_version_one(tmp_path):
    script, forged = tmp_path / "checker.py", tmp_path / "forged.json"
    script.write_bytes(Path(checker.__file__).read_bytes())
    document = json.loads(STORED.read_text())
    forged.write_text(json.dumps(tampered(document, ["solution", "value"], "1", seal=True)))
    for file, status in ((STORED, 0), (forged, 1)):
        run = subprocess.run([sys.executable, "-I", "-S", script, file], capture_output=True)
        assert (run.returncode, run.stderr) == (status, b"")


@pytest.mark.parametrize("keywords", [{}, {"intercept": True, "l2": 0.3}])
def test_a_long_solution_is_written_as_exact_gives_it(keywords, tmp_path):
    rng = np.random.default_rng(0)
    model = ld.lasso(rng.standard_normal((50, 40)), rng.standard_normal(50), 0.2, **keywords)
    certificate = ld.prove(model).certificate
    certificate.save(file := tmp_path / "proof.json")
    document = json.loads(file.read_text())
    assert document == certificate.to_dict()
    assert ld.check_certificate(file)
    assert tuple(map(Fraction, document["solution"]["p"])) == ld.exact(model).p
