"""What version 0.1.0 stored still opens, and its seeds draw what they drew."""

import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import lassodual as ld

RELEASED = Path(__file__).with_name("released")
SEEDS = json.loads((RELEASED / "seeds.json").read_text())


@pytest.mark.parametrize("release", ["0.1.0", "0.0.9"])
def test_a_campaign_resumes_in_any_release(run, release, tmp_path):
    old = (RELEASED / "campaign-v1.jsonl").read_text().replace('"0.1.0"', f'"{release}"')
    (file := tmp_path / "campaign.jsonl").write_text(old)
    status, out, _ = run(f"verify --family all --count 3 --rows 3 --cols 4 --output {file}")
    assert (status, "6 of 6 verified" in out) == (0, True)
    assert file.read_text().startswith(old)
    assert file.read_text().count("\n") == 7


def test_instances_open_whole():
    models = [problem.model for problem in ld.files.read_problems(RELEASED / "instances-v1.json")]
    values = [4.128523809523809, 1.7559026084010434, 4.220833333333333]
    assert [ld.solve(model).value for model in models] == pytest.approx(values, rel=1e-12)
    assert models[0].design.names == ("a", "b")
    assert models[0].lasso.y.fractions()[2] == Fraction(1, 3)
    assert models[1].design.sparse


@pytest.mark.parametrize("family", SEEDS)
def test_each_seed_draws_what_it_drew(family):
    found = []
    for loss in ("squared", "sqrt"):
        for seed, size in ((0, ()), (41, (7, 9))):
            drawn = ld.instances.draw(family, seed, loss, *size)
            left, right = (np.cos(np.arange(length)) for length in drawn.A.shape)
            found.append([left @ drawn.A @ right, left @ drawn.y, drawn.alpha])
    np.testing.assert_allclose(found, SEEDS[family], rtol=1e-10)


def test_all_takes_the_families_in_the_same_order():
    assert [drawn.family for drawn in ld.instances.sample()] == list(SEEDS)
