"""Small real data sets. Each file's source, credit and terms are in the ``.md`` file beside it."""

from importlib.resources import files

import pandas as pd

__all__ = ["carcinoma", "heart_disease", "icu_pneumonia", "terms", "transplant"]


def _read(name: str) -> pd.DataFrame:
    with (files(__name__) / "data" / f"{name}.csv").open("rb") as file:
        return pd.read_csv(file)


def terms(name: str) -> str:
    """The source, credit and licence of the data set that the function of this name loads."""
    return (files(__name__) / "data" / f"{name}.md").read_text(encoding="utf-8")


def icu_pneumonia() -> pd.DataFrame:
    """1,313 intensive-care stays from the SIR-3 study (R's ``kmi::icu.pneu``; Beyersmann et al. 2006).

    `time` is in days, and `outcome` is "death", "discharge" or "censored". `pneumonia` is 1 if the
    patient acquired it during the stay.
    """
    return _read("icu_pneumonia")


def transplant() -> pd.DataFrame:
    """815 patients on a liver waiting list (R's ``survival::transplant``; Kim et al. 2006).

    `time` is in days from listing, and `outcome` is "death", "transplant", "withdrawn" or "censored".
    """
    return _read("transplant")


def carcinoma() -> pd.DataFrame:
    """118 cervical slides, each read by pathologists A to G (Holmquist et al. 1967). 1 is carcinoma."""
    return _read("carcinoma")


def heart_disease() -> pd.DataFrame:
    """920 patients assessed for coronary disease at four sites (Janosi et al. 1989).

    ``terms("heart_disease")`` describes the columns.
    """
    return _read("heart_disease")
