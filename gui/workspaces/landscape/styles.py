"""The display name and color of each descent method."""

from engine.models.landscape.settings import DescentMethod

METHOD_NAMES = {
    DescentMethod.GRADIENT_DESCENT: "Plain descent",
    DescentMethod.STOCHASTIC: "Stochastic",
    DescentMethod.MOMENTUM: "Momentum",
    DescentMethod.ADAM: "Adam",
}
METHOD_COLORS = {
    DescentMethod.GRADIENT_DESCENT: "#ffb000",
    DescentMethod.STOCHASTIC: "#f58ad0",
    DescentMethod.MOMENTUM: "#ff6b3d",
    DescentMethod.ADAM: "#a996ff",
}
