"""Actions that the RBM workspace tests share."""


def click_tile(driver, tiles, index):
    driver.click(tiles.viewport(), tiles.get_tile_rect(index).center())


def collect_snapshots(driver, count):
    """Return the next `count` snapshots with distinct frame numbers, starting with the current one."""
    snapshots_by_frame = {}

    def record_snapshot():
        snapshots_by_frame[driver.snapshot.frame_count] = driver.snapshot
        return len(snapshots_by_frame) >= count

    driver.wait_until(record_snapshot)
    return list(snapshots_by_frame.values())
