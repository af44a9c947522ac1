import itertools
import subprocess
import sys

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from scipy.spatial import ConvexHull
from sklearn.datasets import load_diabetes
from sklearn.linear_model import lars_path

import lassodual as ld
from lassodual.cli import plotting
from lassodual.plot import polyhedra, style

F = ld.functions
PLANE = ld.lasso([[1, 1], [0, 1]], [3, 1], 1)
SPACE = ld.lasso([[1, 0.3, 0], [0.2, 1, 0.3], [0, -0.3, 1]], [0.5, 2.8, 2.4], 1)
RECORD = {"verdict": "verified", "lower": 1, "upper": 1 + 1e-9, "primal_value": 1, "dual_value": 1}
PICTURES = {
    "answer": (SPACE, [0, 1, 1]),
    "biconjugate": (np.cos, np.linspace(-4, 4, 81)),
    "closing": (PLANE, [[0, 0], [0.5, 0.5], [1, 1]]),
    "conjugate": (F.Huber(1), 0.5),
    "correlations": (SPACE,),
    "dual_norm": (F.Lp(3), [1, 2]),
    "matrix_norms": ([[2, 1], [0, 1]],),
    "movement": (PLANE, [3, 2]),
    "path": (SPACE,),
    "projection": (SPACE,),
    "screening": (SPACE, [0, 1, 2]),
    "sqrt_dual": (ld.sqrt_lasso(np.eye(2), [3, 4], 0.75),),
    "stability": ([-0.2, 0.1], [0.2, 0.1]),
    "support": ([[1, 0], [0, 2], [-1, -1]], [1, 1]),
    "verification": ([RECORD],),
}


def dots(axes, colour):
    """The points that are marked in that colour."""
    marked = [line for line in axes.lines if line.get_marker() != "None"]
    return np.vstack([m.get_xydata() for m in marked if to_hex(m.get_color()) == to_hex(colour)])


def texts(figure):
    parts = [*figure.texts, *(text for axes in figure.axes for text in [axes.title, *axes.texts])]
    return [text for text in parts if text.get_text()]


def assert_legible(figure):
    renderer = FigureCanvasAgg(figure).get_renderer()
    boxes = {text: text.get_window_extent(renderer) for text in texts(figure)}
    for text, box in boxes.items():
        assert all(figure.bbox.contains(*corner) for corner in box.corners()), text
    for one, other in itertools.combinations(boxes, 2):
        assert not boxes[one].overlaps(boxes[other]), (one, other)


def test_every_picture_is_tried():
    assert set(PICTURES) == set(ld.plot.__all__) - {"mark", "table"}


@pytest.mark.parametrize("name", PICTURES)
def test_a_picture_is_legible_saves_and_leaves_no_trace(name, tmp_path):
    from matplotlib import pyplot

    before = dict(dict.items(matplotlib.rcParams)), pyplot.get_fignums()
    figure = getattr(ld.plot, name)(*PICTURES[name])
    assert_legible(figure)
    for suffix, start in ((".png", b"\x89PNG"), (".svg", b"<?xml"), (".pdf", b"%PDF")):
        figure.savefig(file := tmp_path / f"picture{suffix}", dpi=40)
        assert file.read_bytes().startswith(start)
    assert (dict(dict.items(matplotlib.rcParams)), pyplot.get_fignums()) == before


def test_the_projection_marks_the_right_points_on_equal_axes():
    left, right = ld.plot.projection(PLANE).axes
    assert dots(left, style.DATA).tolist() == [[3, 1]]
    assert dots(left, style.DUAL) == pytest.approx(np.array([[1, 0]]))
    assert dots(right, style.DUAL) == pytest.approx(np.array([[1, 1]]))
    corners = {tuple(corner) for corner in left.patches[0].get_xy().round(9)}
    assert corners == {(1, 0), (1, -2), (-1, 0), (-1, 2)}
    assert all(left.viewLim.contains(*corner) for corner in corners)
    assert left.get_aspect() == right.get_aspect() == 1


def test_each_region_is_labelled_with_the_signs_that_a_y_there_gives():
    A = [[1, 0.5], [0, 1]]
    axes = ld.plot.projection(ld.lasso(A, [2.4, 1.6], 1), regions=True, reach=2.6).axes[0]
    notes = [text for text in axes.texts if text.get_text().startswith("(")]
    assert len(notes) == 9
    for note in notes:
        x = ld.exact(ld.lasso(A, note.get_position(), 1)).x
        signs = ["+" if entry > 0 else "−" if entry else "0" for entry in x]
        assert note.get_text() == f"({', '.join(signs)})"


@pytest.mark.parametrize("alpha", [0.1, 0.5])
def test_a_small_set_keeps_every_label_in_its_own_region(alpha):
    figure = ld.plot.projection(ld.lasso(np.eye(2), [2.4, 1.6], alpha), regions=True, reach=3.1)
    notes = [text for text in figure.axes[0].texts if text.get_text().startswith("(")]
    for note in notes:
        signs = ["+" if v > alpha else "−" if v < -alpha else "0" for v in note.get_position()]
        assert note.get_text() == f"({', '.join(signs)})"
    assert len(notes) + ("Inside C, x* = 0" in [text.get_text() for text in figure.texts]) == 9


def test_columns_that_share_a_face_get_the_signs_that_all_solutions_have():
    figure = ld.plot.projection(ld.lasso([[1, -1], [-1, 1]], [-2, 1.5], 1), regions=True, reach=3)
    written = {text.get_text(): text.get_position() for text in texts(figure)}
    assert np.subtract(*written["(≤0, ≥0)"]) < -1 < 1 < np.subtract(*written["(≥0, ≤0)"])
    assert any(text.endswith("one of many") for text in written)
    assert not any("one of many" in text.get_text() for text in texts(ld.plot.projection(PLANE)))


@pytest.mark.parametrize("name", PICTURES)
def test_axes_have_names_and_ticks(name):
    for axes in getattr(ld.plot, name)(*PICTURES[name]).axes:
        if axes.axison:
            assert axes.get_xlabel()
            assert len(axes.get_xticks()) > 1
        else:
            written = [text.get_text() for text in axes.texts]
            assert all(any(index in text for text in written) for index in "₁₂₃")
            assert any(text.isdigit() for text in written)


def test_the_frame_stands_still_within_its_reach_and_the_grip_is_on_y():
    first, second = (
        ld.plot.projection(ld.lasso([[1, 0.5], [0, 1]], y, 1), reach=3.1)
        for y in ([3, 1], [-1, -3])
    )
    assert first.axes[0].viewLim.bounds == second.axes[0].viewLim.bounds
    start, end = first.grips["y"], second.grips["y"]
    across, down = end.left - start.left, (end.top - start.top) * style.HEIGHT / style.WIDTH
    assert across * start.across + down * start.down == pytest.approx([-4, -4])


def test_values_that_have_met_are_read_off_the_axis_as_they_are():
    figure = ld.plot.closing(ld.lasso([[2, 1], [1, 3], [0, 1]], [5, 4, 1], 18), [[0, 0]] * 3)
    FigureCanvasAgg(figure).draw()
    assert 21 in [float(label.get_text()) for label in figure.axes[0].get_yticklabels()]
    assert not figure.axes[0].yaxis.get_offset_text().get_text()


def test_infinity_is_drawn_where_a_function_takes_it():
    left, right = ld.plot.conjugate(F.L1(), 1.5).axes
    assert not left.texts
    assert [(t.get_text(), abs(t.get_position()[0]) > 1) for t in right.texts] == [("+∞", True)] * 2


def test_the_band_narrows_on_an_axis_that_stays():
    models = [SPACE.with_alpha(alpha) for alpha in (2, 0.1)]
    for draw in (ld.plot.correlations, lambda model: ld.plot.screening(model, [0, 1, 1])):
        wide, narrow = (draw(model).axes[0].get_xlim() for model in models)
        assert wide == pytest.approx(narrow)


def test_each_curve_has_its_own_colour_and_a_ring_where_it_leaves():
    data = load_diabetes()
    y = data.target - data.target.mean()
    (axes,) = ld.plot.path(ld.lasso(data.data, y, 0)).axes
    assert len({line.get_color() for line in axes.lines if len(line.get_xdata()) > 2}) == 10
    (ring,) = (line for line in axes.lines if line.get_markerfacecolor() == "none")
    knots = lars_path(data.data, y, method="lasso")[0] * len(y)
    assert ring.get_xdata() == pytest.approx([knots[10]])


@pytest.mark.parametrize(
    ("A", "penalty", "title"),
    [
        (np.eye(2), 0.5, "λ < λ₀: the fit interpolates, Ax* = y"),
        (np.eye(2), 0.75, "Below λ₀ = 0.707 the fit interpolates"),
        (np.ones((2, 2)), 0.5, "No x gives Ax = y, at any λ"),
    ],
)
def test_the_title_says_whether_the_fit_interpolates(A, penalty, title):
    assert ld.plot.sqrt_dual(ld.sqrt_lasso(A, [3, 4], penalty)).axes[1].get_title() == title


def test_only_what_is_declared_rounding_is_shown_as_zero():
    values = {"a": 1.021e-14, "b": np.array([1e-15, -2e-15])}
    assert "1.021e−14" in ld.plot.table(values)._repr_html_()
    assert "e−" not in ld.plot.table(values, zero=1e-9)._repr_html_()


@pytest.mark.parametrize(("azimuth", "across"), [(0, 2.8), (90, -0.5), (180, -2.8)])
def test_the_view_of_space_turns(azimuth, across):
    axes = ld.plot.projection(SPACE, azimuth=azimuth, elevation=0).axes[0]
    assert dots(axes, style.DATA)[0] == pytest.approx([across, 2.4])


@pytest.mark.parametrize("size", [2, 3])
@pytest.mark.parametrize("unit", [1e-9, 1.0, 1e9])
def test_a_bounded_set_has_the_volume_of_the_cube_over_the_determinant(size, unit):
    A = np.random.default_rng(size).standard_normal((size, size))
    shape = polyhedra.polyhedron(np.vstack([A.T, -A.T]), np.full(2 * size, unit), 100 * unit)
    assert not shape.cut
    assert len(shape.faces) == 2 * size
    volume = ConvexHull(shape.corners / unit).volume
    assert volume == pytest.approx(2**size / abs(np.linalg.det(A)))


def test_unbounded_and_flat_sets_are_cut_to_the_window():
    normals = np.array([[2.0, 0.0], [-2.0, 0.0]])
    strip, line = (polyhedra.polyhedron(normals, np.full(2, alpha), 5.0) for alpha in (1.0, 0.0))
    assert (strip.cut, line.cut) == (True, True)
    assert np.abs(strip.corners) == pytest.approx(np.tile([0.5, 5], (4, 1)))
    assert np.abs(line.corners) == pytest.approx(np.tile([0, 5], (4, 1)), abs=1e-5)


@pytest.mark.parametrize("seed", range(40))
def test_degenerate_sets_draw_legibly_and_say_if_they_are_unbounded(seed):
    rng = np.random.default_rng(seed)
    rows = 2 + seed % 2
    A, y = rng.integers(-1, 2, (rows, rng.integers(1, 5))), rng.integers(-3, 4, rows)
    extra = [{}, {}, {}, {"positive": True}, {"intercept": True}][seed % 5]
    figure = ld.plot.projection(ld.lasso(A, y, rng.integers(3), **extra), regions=True)
    assert_legible(figure)
    if not extra and np.linalg.matrix_rank(A) < rows:
        assert "C goes on beyond the picture" in [text.get_text() for text in figure.texts]


def test_only_the_bean_pulls_points_apart():
    rng, pulled = np.random.default_rng(0), []
    for points in rng.uniform(-1, 1, (12, 2, 2)) * [0.5, 0.2] + [0, 0.1]:
        feet = [dots(axes, style.DUAL) for axes in ld.plot.stability(*points).axes]
        pulled.append([np.linalg.norm(np.diff(pair, axis=0)) for pair in (*feet, points)])
    convex, bean, apart = np.array(pulled).T
    assert (convex <= apart).all()
    assert (bean > apart).any()


def test_the_path_is_soft_thresholding_for_the_identity():
    (axes,) = ld.plot.path(ld.lasso(np.eye(2), [3, -1], 0)).axes
    low, high = (line.get_xydata().T for line in axes.lines if len(line.get_xdata()) > 2)
    assert low[1] == pytest.approx(-np.maximum(1 - low[0], 0))
    assert high[1] == pytest.approx(np.maximum(3 - high[0], 0))


def test_names_stay_text_whatever_the_users_settings(tmp_path):
    A = pd.DataFrame(np.eye(2), columns=[r"$\oops$", "_a <b>"])
    model = ld.lasso(A, [3, 2], 0.5)
    with matplotlib.rc_context({"svg.fonttype": "none", "figure.autolayout": True}):
        plotting.save_path(ld.path(model), tmp_path / "path.svg", list(A.columns))
        ld.plot.correlations(model).savefig(tmp_path / "band.svg")
    for file in tmp_path.iterdir():
        assert r">$\oops$<" in file.read_text()
        assert ">_a &lt;b&gt;<" in file.read_text()
    assert "<b>" not in ld.plot.table({"<b>": "<b>"})._repr_html_()


def test_a_verified_optimum_of_zero_is_told_apart_from_a_wide_gap():
    figure = ld.plot.verification([RECORD | {"lower": 0, "upper": 1e-30}])
    assert [text.get_text() for text in figure.legends[0].texts] == ["1 verified, with value ≈ 0"]


def test_a_long_campaign_keeps_its_failures_visible_in_a_small_file(tmp_path):
    def records():
        yield from itertools.repeat(RECORD | {"family": "wide"}, 20_000)
        yield {"verdict": "refuted", "family": "$tall$", "lower": None, "upper": 2}

    figure = ld.plot.verification(records())
    assert [t.get_text() for t in figure.legends[0].texts] == ["20,000 verified", "1 refuted"]
    assert dots(figure.axes[1], style.GAP)[:, 0] == pytest.approx(-9)
    assert dots(figure.axes[1], style.WRONG)[:, 0] == [0]
    plotting.save_verification(records(), tmp_path / "campaign.svg")
    assert (tmp_path / "campaign.svg").stat().st_size < 300_000


@pytest.mark.parametrize(
    ("name", "cause"), [("a.gif", "must end in"), ("a", "must end in"), ("no/a.png", "not exist")]
)
def test_a_file_that_cannot_be_saved_is_refused_at_once(tmp_path, name, cause):
    with pytest.raises(ld.InputError, match=cause):
        plotting.require_plot(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("projection", (ld.lasso(np.eye(4), np.ones(4), 1),), "2 or 3 rows"),
        ("projection", (ld.sqrt_lasso(np.eye(2), [1, 1], 1),), "from lasso"),
        ("projection", (np.eye(2),), "Expected a model"),
        ("sqrt_dual", (PLANE,), "from sqrt_lasso"),
        ("dual_norm", (F.Huber(1), [1, 1]), "Expected a norm"),
        ("path", (PLANE, ["one"]), "must have 2 entries"),
        ("matrix_norms", (np.eye(3),), "2 × 2"),
    ],
)
def test_bad_input_names_its_cause(name, arguments, cause):
    with pytest.raises(ld.InputError, match=cause):
        getattr(ld.plot, name)(*arguments)


def test_without_matplotlib_a_picture_gives_the_install_command():
    code = "import sys; sys.modules['matplotlib'] = None; import lassodual as ld; "
    code += "ld.plot.matrix_norms([[1, 0], [0, 1]])"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stderr.endswith('pip install ".[learn]"\n')
