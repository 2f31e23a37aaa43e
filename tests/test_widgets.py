"""A lesson runs a widget only at its starting position, so each is driven to its ends here."""

import inspect
from importlib import import_module

import pytest
from shared_material import ROOT

from clinedu.sliders import Explorer

MAKERS = [
    function
    for path in sorted(ROOT.glob("clinedu/*/widgets.py"))
    for name, function in inspect.getmembers(import_module(f"clinedu.{path.parent.name}.widgets"), inspect.isfunction)
    if not name.startswith("_") and inspect.signature(function).return_annotation is Explorer
]


@pytest.mark.parametrize("make", MAKERS, ids=lambda make: f"{make.__module__}.{make.__name__}")
def test_every_control_changes_the_picture(make):
    explorer = make()
    for name, control in explorer.controls.items():
        start, pictures = control.value, set()
        if hasattr(control, "options"):
            positions = control._options_values
        else:
            positions = (False, True) if isinstance(start, bool) else (control.min, control.max)
        for position in positions:
            control.value = position
            pictures.add(bytes(explorer.picture.value))
        assert len(pictures) > 1, f"{name} is dead"
        control.value = start
