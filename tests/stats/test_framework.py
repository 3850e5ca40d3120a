import numpy as np
import pytest
import scipy.optimize
import scipy.stats
from lexcount.parallel import using_threads
from lexcount.stats.blocks import block_edges, halves, interval_from_halves
from lexcount.stats.fitting import (
    FREE,
    FitError,
    Model,
    fit_curve,
    fit_distribution,
    rank_curves,
    rank_distributions,
)
from lexcount.stats.lines import fit_line
from lexcount.stats.replicas import monte_carlo_test, simulate

POSITIVE = (1e-9, np.inf)
EXPONENTIAL = Model(
    "exponential", "", lambda x, s: -x / s - np.log(s), {"scale": POSITIVE}, lambda *_: [[1]]
)
GAMMA = Model(
    "gamma",
    "",
    lambda x, a, s: scipy.stats.gamma.logpdf(x, a, scale=s),
    {"shape": POSITIVE, "scale": POSITIVE},
    lambda *_: [[1, 1]],
    contains="exponential",
)
NORMAL = Model(
    "normal", "", scipy.stats.norm.logpdf, {"mean": FREE, "sd": POSITIVE}, lambda *_: [[0, 1]]
)
BROKEN = Model("broken", "", lambda x, a: x * np.nan, {"a": FREE}, lambda *_: [[1]])
POWER = Model("power", "", lambda x, a, b: a * x**b, {"a": FREE, "b": FREE}, lambda *_: [[1, 1]])
LINE = Model("line", "", lambda x, a, b: a + b * x, {"a": FREE, "b": FREE}, lambda *_: [[1, 1]])


def test_maximum_likelihood_equals_scipy():
    x = np.random.default_rng(0).gamma(3, 2, 2000)
    shape, _, scale = scipy.stats.gamma.fit(x, floc=0)
    assert fit_distribution(GAMMA, x).values == pytest.approx((shape, scale), rel=1e-4)
    interval = fit_distribution(NORMAL, x).parameters["mean"].interval
    assert interval.high - x.mean() == pytest.approx(1.96 * x.std() / len(x) ** 0.5, rel=1e-3)


def test_ranking_finds_the_true_model_and_reports_a_failed_fit():
    x = np.random.default_rng(1).gamma(3, 2, 2000)
    ranking = rank_distributions([EXPONENTIAL, NORMAL, GAMMA, BROKEN], x)
    assert [entry.fit.model for entry in ranking.ranked] == ["gamma", "normal", "exponential"]
    assert ranking.best.ratio_test.rejects and ranking.best.log_bayes_factor > 100
    differences = NORMAL(x, ranking["normal"].fit) - EXPONENTIAL(x, ranking["exponential"].fit)
    z = differences.mean() / differences.std() * len(x) ** 0.5
    assert ranking["normal"].ratio_test.value == pytest.approx(z)
    assert "did not converge" in ranking.failed["broken"]


def test_curve_fit_equals_scipy():
    x = np.arange(1.0, 13)
    y = np.random.default_rng(2).normal(2 * x**0.5, 0.1)
    values, covariance = scipy.optimize.curve_fit(
        POWER.function, x, y, sigma=0.1, absolute_sigma=True
    )
    fit = fit_curve(POWER, x, y, 0.1)
    assert fit.values == pytest.approx(values, rel=1e-6)
    width = fit.parameters["b"].interval.high - fit["b"]
    assert width == pytest.approx(1.96 * covariance[1, 1] ** 0.5, rel=1e-3)
    assert fit.test.p_value == pytest.approx(scipy.stats.chi2.sf(fit.test.value, 10))
    assert rank_curves([LINE, POWER], x, y).best.fit.model == "power"
    with pytest.raises(FitError):
        fit_curve(BROKEN, x, y)


def test_lines_equal_scipy_and_ignore_points_of_no_weight():
    x, y = np.random.default_rng(3).normal(size=(2, 30))
    expected = scipy.stats.linregress(x, y)
    line = fit_line(np.append(x, np.inf), np.append(y, np.nan), np.append(np.ones(30), 0))
    assert line == pytest.approx(
        (expected.slope, expected.intercept, expected.rvalue**2, expected.stderr)
    )


def test_halves_of_a_mean_give_students_interval_on_the_blocks():
    x = np.random.default_rng(4).normal(size=1600).cumsum()
    means = np.add.reduceat(x, block_edges(len(x))[:-1]) / 100
    interval = interval_from_halves(x.mean(), halves() @ means / 8)
    expected = scipy.stats.ttest_1samp(means, 0).confidence_interval()
    assert (interval.low, interval.high) == pytest.approx(expected)


def test_replicas_do_not_depend_on_threads():
    def run(threads, seed=0):
        with using_threads(threads):
            return simulate(lambda rng, n: rng.random(n), 99, seed=seed, purpose="", batch=7)

    assert np.array_equal(run(1), run(5))
    assert len(set(run(1)) | set(run(1, seed=1))) == 198
    assert monte_carlo_test("x", 2, run(1), "").p_value == 0.01


@pytest.mark.parametrize("seed", range(20))
def test_a_bounded_curve_fit_equals_scipys(seed):
    rng, x = np.random.default_rng(seed), np.arange(1.0, 11)
    y = rng.normal(2 * x ** rng.uniform(0.2, 1.2) + rng.normal(0, 0.3) * x, 0.05)
    bounds = {"a": (0, np.inf), "b": (0, 0.95), "h": (0, np.inf)}
    model = Model(
        "law", "", lambda x, a, b, h: a * x**b + h * x, bounds, lambda *_: [[2, 0.6, 0.1]]
    )
    limits = np.transpose(list(bounds.values()))
    theirs = scipy.optimize.least_squares(
        lambda p: model(x, p) - y, [2, 0.6, 0.1], bounds=limits, ftol=1e-14, xtol=1e-14
    )
    assert fit_curve(model, x, y, 1).test.value == pytest.approx(2 * theirs.cost, rel=1e-5)
