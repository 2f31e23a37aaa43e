"""Sliders for the multistage lessons."""

from functools import partial
from typing import Any

import ipywidgets
import numpy as np

from clinedu.multistage import illustrations
from clinedu.multistage.costs import Costs
from clinedu.multistage.fitting import fit
from clinedu.multistage.joint import Likelihood, likelihood
from clinedu.multistage.result import JointFit
from clinedu.multistage.simulation import STAGES, simulate, simulate_bile_duct
from clinedu.sliders import Explorer, slider


def latent() -> Explorer:
    """The three labels, as the score and the cut-offs move."""
    return Explorer(
        illustrations.latent,
        eta=slider("Score, η", -6.0, 6.0, 0.25, 1.0),
        half_width=slider("Cut-offs, U = −L", 0.4, 5.0, 0.2, 2.2),
    )


def ascents(joint: Likelihood | None = None) -> Explorer:
    """Gradient ascent beside Newton's method, as its rate changes."""
    joint = likelihood(simulate(500), STAGES, "decision") if joint is None else joint
    rate = slider("Rate", 0.001, 0.015, 0.001, 0.005)
    rate.readout_format = ".3f"
    return Explorer(partial(illustrations.ascents, joint), rate=rate)


def band() -> Explorer:
    """The efficiency of the joint fit, as more patients are sent on."""
    return Explorer(illustrations.band, half_width=slider("Cut-offs, U = −L", 0.8, 8.0, 0.2, 2.2))


def bedside_model() -> JointFit:
    """The model that `bedside` uses: two blood tests and two scans, in the simulated bile-duct cohort."""
    cohort = simulate_bile_duct()
    logs = cohort.assign(log_bilirubin=np.log(cohort["bilirubin"]), log_alt=np.log(cohort["alt"]))
    return fit(logs, [["log_bilirubin", "log_alt"], ["duct_us", "stone_mri"]], "stone")


def bedside() -> Explorer:
    """Work up one child. The model is fitted to simulated patients, and is for teaching only."""
    model = bedside_model()
    # The menus hold the names, because a Dropdown shows an option whose value is None as a blank.
    findings = {"not done": None, "no stone": 0, "stone seen": 1}
    rules = {"the fitted cut-offs": None, "costs: miss 10, needless ERCP 20, imaging 2": Costs(10, 20, 2)}

    def draw(bilirubin: float, alt: int, duct: float, mri: str, costs: str) -> Any:
        patient = {
            "log_bilirubin": np.log(bilirubin),
            "log_alt": np.log(alt),
            "duct_us": duct or None,
            "stone_mri": findings[mri],
        }
        return illustrations.work_up(model, patient, rules[costs])

    style = {"style": {"description_width": "initial"}, "layout": {"width": "32em"}}
    return Explorer(
        draw,
        bilirubin=slider("Bilirubin (mg/dL)", 0.2, 30.0, 0.2, 3.0),
        alt=slider("ALT (U/L)", 10, 900, 10, 200),
        duct=slider("Duct (mm; 0 is no ultrasound)", 0.0, 20.0, 0.5, 0.0),
        mri=ipywidgets.Dropdown(options=list(findings), description="MRI", **style),
        costs=ipywidgets.Dropdown(options=list(rules), description="Decide by", **style),
    )
