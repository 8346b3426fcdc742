"""Separate label files: their layouts, and the matching of their rows to images."""

import numpy as np
import pytest
from PIL import Image

from engine.core.errors import InputError
from engine.io.datasets.label_files import read_labels
from engine.io.datasets.loading import load_dataset
from engine.io.datasets.options import ReadOptions

FILE_NAMES = ("img1.png", "img2.png", "img10.png")
SPECIES = ["cat", "dog", "sea lion"]  # the labels of FILE_NAMES


def write_blank_images(directory, file_names):
    for file_name in file_names:
        path = directory / file_name
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (2, 2)).save(path)


@pytest.fixture
def load_labeled(tmp_path):
    """A function that writes images and a label file to the directory `pets`, and loads them."""

    def load(label_text, file_names=FILE_NAMES, **options):
        directory = tmp_path / "pets"
        write_blank_images(directory, file_names)
        label_path = directory / "labels.csv"
        label_path.write_text(label_text, "utf-8")
        return load_dataset(directory, ReadOptions(labels=label_path, **options))

    return load


@pytest.mark.parametrize(
    "text",
    [
        "filename,label\nimg1.png,cat\nimg10.png,sea lion\nimg2.png,dog\n",
        "img10.png,sea lion\nimg1.png,cat\nimg2.png,dog\n",
        "Art;Bild\nsea lion;img10.png\ncat;img1.png\ndog;img2.png\n",
        "sea lion\timg10\ncat\timg1\ndog\timg2\n",
        "id,breed\nimg10,sea lion\nimg1,cat\nimg2,dog\n",
        "0,1\nimg10,sea lion\nimg1,cat\nimg2,dog\n",
        ",0,1\n0,img10.png,sea lion\n1,img1.png,cat\n2,img2.png,dog\n",
        '"file","kind"\n"1","img10.png","sea lion"\n"2","img1.png","cat"\n"3","img2.png","dog"\n',
        '"file" "kind"\n"1" "img10.png" "sea lion"\n"2" "img1.png" "cat"\n"3" "img2.png" "dog"\n',
        "path,class\nC:\\old\\img10.png,sea lion\n.\\IMG1.PNG,cat\npets/img2.jpg,dog\n",
        "img10.png sea lion\nimg1.png cat\nimg2.png dog\n",
        "My pets, 2024\n\nfile,kind,notes\nimg10.png,sea lion,wet\nimg1.png,cat,\nimg2.png,dog,\n",
        "image,cat,dog,sea lion\nimg10,0,0,1\nimg1,1.0,0,0\nimg2,0,1,0\n",
        "file,width,class_name\nimg10.png,2,sea lion\nimg1.png,2,cat\nimg2.png,2,dog\n",
        "cat\ndog\nsea lion\n",
        ",0\n0,cat\n1,dog\n2,sea lion\n",
        '"x"\n"1" "cat"\n"2" "dog"\n"3" "sea lion"\n',
        "cat,dog,sea lion\n",
    ],
)
def test_every_layout_gives_the_same_labels(load_labeled, text):
    dataset = load_labeled(text)

    assert dataset.labels.tolist() == SPECIES
    assert dataset.skipped_files == ()
    assert dataset.warnings == ()


@pytest.mark.parametrize(
    ("file_names", "text", "expected"),
    [
        (["001.png", "002.png", "010.png"], "id,label\n10,1\n2,10\n1,2\n", ["2", "10", "1"]),
        (["0.png", "1.png", "2.png"], "2,0\n0,1\n1,1\n", ["1", "1", "0"]),
        (["1.png", "2.png", "3.png"], ",label\n0,a\n1,b\n2,c\n", ["a", "b", "c"]),
        (["a/1.png", "b/1.png"], "b\\1.png,x\ndata/a/1.png,z\n", ["z", "x"]),
        (["1.png", "a/1.png"], "a/1.png,x\n1.png,z\n", ["z", "x"]),
        (["1.png"], "other/1.png,x\npets/1.png,z\n", ["z"]),
        (["my cat.png", "my dog.png"], "my dog.png 1\nmy cat.png -1\n", ["-1", "1"]),
        (["-a.png", "cafe\u0301.png"], "file,label\ncaf\xe9.png,+1\n'-a.png,'=x\n", ["=x", "1"]),
        (["a.png", "b.png", "c.png"], "a.png,y\nb.png,n\nc.png,class\n", ["y", "n", "class"]),
        (["a.png", "b.png", "c.png"], "c,Cat\nb,cat\na,cat\n", ["cat"] * 3),
        (["a.png", "b.png"], "A\na\n", ["A", "a"]),
        (["a.png", "b.png"], "0 1\n1 0\n", ["1", "0"]),
        (["a.png", "b.png"], "emotion\n3\n4\n", ["3", "4"]),
    ],
)
def test_each_file_gets_the_label_of_its_row(load_labeled, file_names, text, expected):
    assert load_labeled(text, file_names).labels.tolist() == expected


@pytest.mark.parametrize(
    ("file_names", "text", "message"),
    [
        (["a.png", "b.png"], "a.png,x\nc.png,z\n", "no row names b.png"),
        (["a.png", "b.png"], "file,label\nc,x\nd,z\n", "no row names a.png, b.png"),
        (["1.png", "2.png", "3.png"], "id,label\n3,x\n1,x\n7,z\n", "no row names 2.png"),
        (["a.png", "b.png", "c.png"], "id,label\nb,x\nd,x\ne,z\n", "no row names a.png, c.png"),
        (["a.png"], "a.png,x\na.png,z\n", "a.png is listed 2 times, with different labels: x, z"),
        (["a/1.png", "b/1.png"], "1.png,x\n", "1.png matches more than one image"),
        (["a/1.png"], "b/1.png,x\n", "no row names a/1.png"),
        (["a.png", "b.png"], "a.png,x\nb.png,\n", "line 2: the label is missing"),
        (["a.png", "b.png", "c.png"], "1\nNA\n2\n", "label 2: is missing"),
        (["a.png", "b.png"], "0\n1\n0\n", "3 labels for 2 images; .* --header yes"),
    ],
)
def test_missing_or_conflicting_label_is_rejected(load_labeled, file_names, text, message):
    with pytest.raises(InputError, match=f"labels.csv.*{message}"):
        load_labeled(text, file_names)


def test_duplicate_and_unmatched_rows_produce_warnings(load_labeled):
    dataset = load_labeled("img7,fox\nimg1,cat\nimg2,dog\nimg2,dog\nimg10,sea lion\n", count=2)

    assert dataset.labels.tolist() == SPECIES[:2]
    assert [warning.partition(".csv: ")[2] for warning in dataset.warnings] == [
        "listed more than once: img2",
        "no image was found for img7",
    ]


def test_label_name_option_selects_among_columns(load_labeled):
    text = "file,kind,split\nimg2.png,dog,test\nimg1.png,cat,train\nimg10.png,sea lion,test\n"

    with pytest.raises(InputError, match="kind, split; choose with --label-name"):
        load_labeled(text)
    assert load_labeled(text, label_name="Kind").labels.tolist() == SPECIES


def test_label_case_option_keeps_case_variants_distinct(load_labeled):
    assert load_labeled("The\nthe\nthe\n", label_case="keep").labels.tolist() == ["The", "the", "the"]


@pytest.mark.parametrize("count", [None, 2])
@pytest.mark.parametrize(
    "text",
    ["img10,sea lion\nimg0,fox\nimg1,cat\nimg2,dog\n", "fox\ncat\ndog\nsea lion\n"],
    ids=["by name", "by position"],
)
def test_unreadable_image_does_not_shift_labels(load_labeled, tmp_path, text, count):
    (tmp_path / "pets").mkdir()
    (tmp_path / "pets/img0.png").write_bytes(b"corrupted")
    (tmp_path / "pets/img1.xml").write_text("<annotation/>")

    assert load_labeled(text, count=count).labels.tolist() == SPECIES[:count]


def test_title_is_skipped_and_labels_are_normalized_to_nfc(tmp_path):
    path = tmp_path / "labels.csv"
    path.write_text("My labels\n\nid;label\n1;cafe\u0301\n2;7\n", "utf-8")

    assert read_labels(path, 2, ReadOptions()).tolist() == ["café", "7"]


def test_shuffled_id_column_is_rejected_when_labels_apply_by_position(tmp_path):
    path = tmp_path / "labels.csv"
    path.write_text("id,label\n2,c\n0,a\n1,b\n")

    with pytest.raises(InputError, match="numbers the images in another order"):
        read_labels(path, 3, ReadOptions())


def test_label_arrays_are_matched_by_file_name(tmp_path):
    write_blank_images(tmp_path / "images", ["a.png", "b.png"])
    np.savez(tmp_path / "labels.npz", filenames=["b.png", "a.png"], labels=[2, 1])

    dataset = load_dataset(tmp_path / "images", ReadOptions(labels=tmp_path / "labels.npz"))

    assert dataset.labels.tolist() == ["1", "2"]


def test_output_of_classify_is_a_valid_label_file_in_any_row_order(command, tmp_path):
    (tmp_path / "images").mkdir()
    for index, image in enumerate(load_dataset("digits", ReadOptions(count=12)).images, 1):
        Image.fromarray(np.uint8(image * 255)).save(tmp_path / f"images/img{index}.png")
    command("classify digit-stack images --out predicted.csv")
    header, *rows = (tmp_path / "predicted.csv").read_text("utf-8").splitlines()
    predicted_classes = {row.split(",")[1] for row in rows}
    assert len(predicted_classes) > 5  # otherwise a wrong order could go undetected
    # In lexicographic order, img10 precedes img2.
    (tmp_path / "sorted.csv").write_text("\n".join([header, *sorted(rows)]), "utf-8")

    for label_file in ("predicted.csv", "sorted.csv"):
        report = command(f"classify digit-stack images --labels {label_file} --out output.csv")
        assert report["error_rate"] == 0


def test_negative_labels_stay_integers_in_every_output(command, tmp_path):
    labels = [-1, 1] * 10
    np.savez(tmp_path / "signs.npz", images=np.tile([np.eye(4), 1 - np.eye(4)], (10, 1, 1)), labels=labels)

    command("convert signs.npz --out converted.npz")
    assert np.load(tmp_path / "converted.npz")["labels"].tolist() == labels

    command(
        "train signs.npz --model dbn --hidden 4 --fine-tune backpropagation --epochs 2 --out model.spindream"
    )
    command("export model.spindream --out model.npz")
    assert np.load(tmp_path / "model.npz")["recogniser_classes"].tolist() == [-1, 1]

    command("classify model.spindream signs.npz --out predicted.npy")
    command("classify model.spindream signs.npz --out predicted.csv")
    _, *csv_rows = (tmp_path / "predicted.csv").read_text("utf-8").splitlines()
    csv_labels = [row.partition(",")[0] for row in csv_rows]
    assert csv_labels == [repr(label) for label in np.load(tmp_path / "predicted.npy").tolist()]
    assert "-1" in csv_labels
