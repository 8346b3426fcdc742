"""The commands that write a scene or a dataset for other programs: `export` and `convert`."""

from engine.cli.context import CommandContext
from engine.core.atomic import check_output_file
from engine.core.tasks import Report
from engine.io.array_export import write_arrays, write_images
from engine.io.edge_list_export import EDGE_LIST_SUFFIXES, write_edge_list
from engine.io.labels import restore_integer_labels


def handle_export(context: CommandContext) -> Report:
    scene = context.scene
    output_path = context.options.out
    check_output_file(output_path, (".npz", ".toml", *EDGE_LIST_SUFFIXES))
    suffix = output_path.suffix.lower()
    report: Report = {"out": str(output_path)}
    if suffix == ".toml":
        from engine.scenes.spec_export import export_scene_spec  # imports tomlkit, which is slow

        command, paths = export_scene_spec(output_path, scene)
        return report | {"files": [str(path) for path in paths], "command": command}
    arrays = scene.simulation.export_arrays()
    if suffix == ".npz":
        write_arrays(output_path, arrays)
        report["arrays"] = list(arrays)
    elif warning := write_edge_list(output_path, arrays):
        report["warning"] = warning
    return report


def handle_convert(context: CommandContext) -> Report:
    output_path = context.options.out
    check_output_file(output_path, (".npz", ".png"))
    dataset = context.load_dataset()
    if output_path.suffix.lower() == ".png":
        write_images(output_path, dataset.images)
    elif dataset.labels is None:
        write_arrays(output_path, {"images": dataset.images})
    else:
        write_arrays(
            output_path, {"images": dataset.images, "labels": restore_integer_labels(dataset.labels)}
        )
    height, width = dataset.shape
    return {"out": str(output_path), "images": len(dataset), "size": [width, height]}
