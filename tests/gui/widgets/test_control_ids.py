"""Lessons find a control by its `control_id`, regardless of its label or tooltip."""

import json

import pytest
from PySide6.QtWidgets import QWidget

from gui.lessons.controls import ControlIndex, add_controls
from gui.widgets.control_id import with_control_id
from gui.widgets.layout import create_button, create_column, create_label, create_row
from gui.widgets.number_fields import NumberEdit
from tests.conftest import ROOT
from tests.golden.adapter import list_control_ids

EXPECTED_IDS = json.loads((ROOT / "tests" / "golden" / "control_ids.json").read_text("utf-8"))


@pytest.mark.parametrize("preset", EXPECTED_IDS)
def test_control_ids_match_golden_list(driver, preset):
    assert list_control_ids(driver, preset) == EXPECTED_IDS[preset]


def test_explicit_id_overrides_label_and_tooltip_is_not_an_id(qapp):
    button = with_control_id("start afresh", create_button("Reset weights", "A tooltip", lambda: None))
    label = with_control_id("held out", create_label("Validation"))
    labeled_edit = NumberEdit("A tooltip")
    unlabeled_edit = NumberEdit("Only a tooltip")
    root = QWidget()
    root.setLayout(create_column(button, create_row(label, labeled_edit), unlabeled_edit))

    controls = ControlIndex(list)
    add_controls(controls, root)
    assert controls == {"start afresh": [button], "held out": [label, labeled_edit]}
