"""Figures printed in Wang, Zhou and Wang (2011), *Biostatistics*, PMC3114651, and our stand-in for its design."""

import numpy as np
import pandas as pd

DOCTORS = tuple(f"doctor {k}" for k in range(1, 6))
PREVALENCES = {"equal": (0.25, 0.25, 0.25, 0.25), "rising": (0.1, 0.2, 0.3, 0.4), "u-shaped": (0.25, 0.1, 0.15, 0.5)}
TRUE_ACCURACY = np.array([0.356, 0.408, 0.505, 0.606, 0.703])
"""V for the five simulated doctors of Tables 1 and 2."""

_DISTANCE = np.abs(np.arange(4)[:, None] - np.arange(4))
_DECAY = np.array([0.596499, 0.539455, 0.447837, 0.365149, 0.292225])[:, None, None] ** _DISTANCE
DESIGN = _DECAY / _DECAY.sum(axis=-1, keepdims=True)
"""The paper does not print its true tables. These decay geometrically from the diagonal, and their weak V is its V."""

TABLE_3 = np.array([
    [[869, 125, 0, 6], [306, 376, 0, 317], [198, 0, 410, 392], [37, 0, 225, 739]],
    [[584, 416, 0, 0], [378, 574, 47, 0], [0, 193, 727, 79], [101, 48, 731, 121]],
    [[718, 282, 0, 0], [0, 704, 296, 0], [0, 76, 671, 253], [0, 14, 141, 845]],
    [[783, 217, 0, 0], [448, 443, 69, 40], [0, 162, 654, 184], [0, 41, 146, 813]],
    [[934, 66, 0, 0], [49, 907, 44, 0], [93, 308, 265, 334], [175, 319, 378, 128]],
]) / 1000  # fmt: skip
"""The estimates for the first symptom, by doctor, class and grade."""
TABLE_3_ACCURACY = np.array([0.550, 0.650, 0.906, 0.786, 0.389])


def _printed(settings: dict[str, list], rows: list[tuple[list[int], list[int]]]) -> pd.DataFrame:
    index = pd.MultiIndex.from_product([*settings.values(), DOCTORS], names=[*settings, "rater"])
    return pd.DataFrame(np.array(rows).swapaxes(1, 2).reshape(-1, 2) / 1000, index=index, columns=["bias", "MSE"])


TABLE_1 = _printed({"patients": [20, 40], "prevalence": list(PREVALENCES)}, [
    ([-14, -14, -24, -26, -35], [45, 50, 57, 69, 59]),
    ([-16, -18, -24, -19, -30], [50, 62, 64, 60, 78]),
    ([-31, -21, -15, -23, -58], [50, 58, 64, 65, 87]),
    ([-14, -8, -8, -3, -30], [19, 22, 24, 26, 29]),
    ([-14, -13, -13, -10, -39], [24, 28, 31, 30, 39]),
    ([-15, -14, -15, -16, -44], [21, 24, 28, 28, 36]),
])  # fmt: skip
"""The bias and mean squared error of V."""

TABLE_2 = _printed({"prevalence": list(PREVALENCES), "dependence": [0.2, 0.5, 1.0]}, [
    ([-8, -12, -19, -32, -23], [20, 20, 23, 26, 27]),
    ([-9, -3, -3, -18, -18], [15, 18, 19, 23, 20]),
    ([-30, -10, -39, -42, -31], [18, 20, 24, 26, 27]),
    ([-15, -23, -34, -47, -53], [26, 34, 37, 39, 52]),
    ([-12, -16, -13, -27, -11], [16, 21, 26, 25, 25]),
    ([-23, -20, -36, -38, -21], [15, 25, 32, 23, 26]),
    ([-18, -18, -9, -18, -28], [18, 21, 21, 22, 27]),
    ([-19, -8, -19, -20, -30], [17, 18, 22, 21, 26]),
    ([-38, -16, -26, -28, -51], [16, 22, 27, 26, 28]),
])  # fmt: skip
"""The same for 34 patients, when the doctors are not independent."""
