"""What the window currently displays of an Ising scene."""

from dataclasses import dataclass


@dataclass(frozen=True)
class IsingView:
    """The display settings that select what snapshots and background slices compute.

    Attributes:
        region: The visible (left, top, right, bottom), in units of the distance between neighbors.
        scale: Pixels per spin.
        show_weights: Whether a zoomed-out lattice shows its weights instead of its spins.
        show_exact: Whether the exact distribution is needed.
        slow_motion: Whether spins are updated, and traced, one at a time.
        panel: The name of the open panel.
        layer: The displayed layer of a cubic lattice.
        show_clusters: Whether the spins that the last cluster move flipped are highlighted.
    """

    region: tuple[float, float, float, float] = (0, 0, 64, 64)
    scale: float = 1.0
    show_weights: bool = False
    show_exact: bool = False
    slow_motion: bool = False
    panel: str = ""
    layer: int = 0
    show_clusters: bool = True
