"""Displaying the huge and the subnormal values that diverged or decayed weights produce."""

import numpy as np
import pytest
from PySide6.QtGui import QColor, QImage, QPainter

from engine.models.dbn.encoder_decoder import EncoderDecoder
from engine.models.mlp.model import Activation, Layer
from engine.models.rbm.model import ActivationStatistics
from gui import theme
from gui.widgets.drawing import draw_bonds
from gui.widgets.images import create_feature_image
from gui.widgets.live_plot import LivePlot

pytestmark = pytest.mark.filterwarnings("error")


def test_features_of_diverged_weights_can_be_drawn(qapp):
    weights = np.random.default_rng(0).normal(0, 1e20, (4, 4)).astype(np.float32)
    layer = Layer(weights, np.zeros(4, np.float32), Activation.SIGMOID)
    model = EncoderDecoder.from_layers([layer] * 6)
    assert np.isfinite(model.features[-1]).all()
    assert not create_feature_image(weights).isNull()


def test_activation_statistics_of_diverged_weights_are_finite():
    preactivations = np.array([[1e25], [-1e25]], np.float32)
    statistics = ActivationStatistics.from_preactivations(preactivations, np.zeros(4), 2)
    assert statistics.preactivation_std == pytest.approx([1e25])


def test_axis_with_subnormal_range_has_no_ticks(qtbot):
    plot = LivePlot("x", "y", "")
    qtbot.addWidget(plot)
    axis = plot.getAxis("left")
    assert axis.tickValues(0.0, 2e-323, 200) == []
    assert axis.tickValues(0.0, 1e-9, 200) != []


def test_normal_bond_is_drawn_among_subnormal_bonds():
    lines = np.array([[[0.0, y], [20.0, y]] for y in (2, 4, 15)])
    weights = np.array([1e-320, 1e-320, 12])
    image = QImage(20, 20, QImage.Format.Format_RGB32)
    image.fill(0)
    with QPainter(image) as painter:
        draw_bonds(painter, lines, weights, scale=50)
    assert image.pixelColor(10, 15) == QColor(theme.current.positive)
