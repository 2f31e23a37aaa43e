import subprocess
import sys

import numpy as np
import pytest
from pytest import approx

from clinedu import datasets, figures, raters
from clinedu.errors import InputError

FIT = raters.fit(raters.simulate(80).rename(columns={"doctor 1": r"$\oops$ <b>"}), starts=2)


def test_arachnoids_profile_and_heat_maps_draw_the_fit():
    table = FIT.confusion[1]
    assert FIT.plot_accuracy().lines[1].get_ydata()[:-1] == approx(np.diag(table))
    wrong = FIT.plot_inaccuracy()
    spokes = dict(
        zip((label.get_text() for label in wrong.get_xticklabels()), wrong.lines[1].get_ydata(), strict=False)
    )
    assert len(spokes) == 12 and (spokes["0→1"], spokes["2→1"]) == approx((table[0, 1], table[2, 1]))
    assert dict(FIT.plot_profile().lines[1].get_xydata())[1] == approx(np.trace(table, 1) / 4)
    assert np.asarray(FIT.plot_confusion().images[0].get_array())[:, 5:9] == approx(table)


def test_roc_curve_and_surface():
    two, three = (raters.fit(datasets.carcinoma(), classes) for classes in (2, 3))
    x, y = two.plot_roc().lines[2].get_data()
    assert np.trapezoid(y, x) == approx(two.accuracy()["C"])
    assert three.plot_roc(rater="D").get_title().endswith(f"D: volume {three.accuracy()['D']:.3f}")
    with pytest.raises(InputError, match="arachnoid"):
        FIT.plot_roc()
    with pytest.raises(InputError, match="polar"):
        FIT.plot_accuracy(figures.panels())


def test_names_stay_text():
    for ax in (FIT.plot_confusion(), FIT.bootstrap(20).plot_intervals(), FIT.agreement(19).plot_agreement()):
        ax.figure.canvas.draw()
    assert "&lt;b&gt;" in FIT._repr_html_()


def test_fitting_loads_no_heavy_library():
    code = "from clinedu import raters; import sys; raters.fit(raters.simulate(40)); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"sympy", "matplotlib", "ipywidgets"} & set(loaded)
