"""Functions that several GUI test modules share."""

from contextlib import contextmanager

from engine.scenes import presets
from gui.workspaces.ising.viewport import HitTarget


def get_first_preset_names_by_kind():
    """Return the name of the first preset of each scene kind, by kind."""
    return {preset.kind: preset.name for preset in reversed(presets.list_presets())}


def list_last_preset_of_each_kind():
    """Return the last `Preset` of each scene kind."""
    return list({preset.kind: preset for preset in presets.list_presets()}.values())


def type_first_bond_weight(driver, weight):
    """Click bond 0 in an Ising workspace and type `weight`, which marks the scene as modified."""
    driver.window.activateWindow()
    driver.wait_until_idle()
    viewport = driver.workspace.viewport
    driver.click(viewport, viewport.get_target_position(HitTarget("bond", 0)))
    driver.enter_text(str(weight))


def close_window(driver):
    driver.window.close()
    driver.wait_until(driver.window.isHidden)


@contextmanager
def block_worker(driver):
    """Queue the commands that are posted inside the `with` block, and run them after it."""
    with driver.window.session.block_worker():
        yield
    driver.wait_until_idle()
