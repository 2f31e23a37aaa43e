"""Figures printed in Zhou, Zhao and Kluczynski (2020), doi:10.1080/24754269.2019.1587692."""

import pandas as pd

_SETTINGS = pd.MultiIndex.from_product(
    [["scenario 1", "scenario 2"], [500, 1000], ["linear", "gaussian"]], names=["design", "n", "kernel"]
)

TABLE_1 = pd.DataFrame([
    [-4.3040, -3.3198, 0.934], [-4.6326, -2.3341, 0.928], [-4.2669, -3.6130, 0.952], [-4.5890, -1.5640, 0.982],
    [-7.5186, -4.1525, 0.004], [-10.7414, -7.4439, 0.990], [-7.5371, -4.8906, 0.000], [-10.5402, -4.7963, 0.998],
], _SETTINGS, ["low", "high", "coverage"])  # fmt: skip
"""The mean ends of the interval for the new patient's MCID, and its coverage, in 500 data sets."""

TABLE_2 = pd.DataFrame([
    [0.1951, 0.3068, 1.000], [0.1985, 0.3198, 0.996], [0.2080, 0.2871, 0.992], [0.2063, 0.3428, 1.000],
    [0.3595, 0.4861, 0.000], [0.2041, 0.3335, 0.996], [0.3762, 0.4687, 0.000], [0.2086, 0.3883, 1.000],
], _SETTINGS, ["low", "high", "coverage"])  # fmt: skip
"""The same for the classification error. The zeros show that its coverage is of the best possible error, 1/4."""
