import os
import pickle
import struct
import tarfile

import numpy as np
import pytest

from sotlab import SotlabError
from sotlab.datasets.cifar import read_cifar100
from sotlab.datasets.classes import read_class_folders
from tests.support import cut_in_half, write_image

IMAGES = np.random.default_rng(0).integers(256, size=(3, 32, 32, 3), dtype=np.uint8)
ROWS, LABELS = IMAGES.transpose(0, 3, 1, 2).reshape(3, -1), [7, 99, 7]


def as_python_2_pickled():
    """Opcode by opcode, since Python 3 cannot write Python 2's strings."""
    dtype = b"cnumpy\ndtype\nU\x02u1K\x00K\x01\x87R(K\x03U\x01|NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\x00tb"  # noqa: E501
    empty = b"cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85U\x01b\x87R"
    pixels = b"T" + struct.pack("<i", ROWS.size) + ROWS.tobytes()
    array = empty + b"(K\x01K\x03M\x00\x0c\x86" + dtype + b"\x89" + pixels + b"tb"
    return b"\x80\x02}(U\x04data" + array + b"U\x0bfine_labels](K\x07KcK\x07eu."


@pytest.mark.filterwarnings("ignore")
def test_the_fixture_is_what_numpy_would_load():
    assert np.array_equal(pickle.loads(as_python_2_pickled(), encoding="latin1")["data"], ROWS)


@pytest.mark.parametrize("version", ["python", "binary"])
def test_both_versions_packed_or_not(tmp_path, version):
    folder = tmp_path / f"unpacked/cifar-100-{version}"
    folder.mkdir(parents=True)
    if version == "python":
        (folder / "train").write_bytes(as_python_2_pickled())
    else:
        (folder / "train.bin").write_bytes(np.c_[[1, 2, 1], LABELS, ROWS].astype("u1").tobytes())
    with tarfile.open(archive := tmp_path / f"{folder.name}.tar.gz", "w:gz") as packed:
        packed.add(folder, folder.name)
    for root in (folder, folder.parent, archive, tmp_path):
        found = read_cifar100(root)
        assert np.array_equal(found.images, IMAGES)
        assert found.labels.tolist() == [0, 1, 0]
    for file in (archive, *folder.iterdir()):
        cut_in_half(file)
        with pytest.raises(SotlabError, match="cut off, or not CIFAR-100"):
            read_cifar100(file)


@pytest.mark.parametrize("packed", [False, True])
def test_the_test_images_follow_the_training_images(tmp_path, packed):
    (root := tmp_path / "cifar-100-binary").mkdir()
    records = np.c_[[1, 2, 1], LABELS, ROWS].astype("u1")
    (root / "test.bin").write_bytes(records[2:].tobytes())
    (root / "train.bin").write_bytes(records[:2].tobytes())
    if packed:
        with tarfile.open(tmp_path / "all.tar.gz", "w:gz") as archive:
            archive.add(root, root.name)
        root = tmp_path / "all.tar.gz"
    assert np.array_equal(read_cifar100(root).images, IMAGES)
    assert np.array_equal(read_cifar100(root, with_test=False).images, IMAGES[:2])


def test_a_pickle_runs_no_code(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "train").write_bytes(pickle.dumps({b"data": MakesAFolder()}))
    with pytest.raises(SotlabError, match="asks to run"):
        read_cifar100(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_class_folders_with_strays_and_a_class_called_train(tmp_path):
    for name in ("train/a.PNG", "train/._a.png", "bus/more/b.png", "bus/c.png", ".cache/d.png"):
        write_image(tmp_path / "set/train" / name, IMAGES[0])
    (tmp_path / "set/train/bus/Thumbs.db").touch()
    (tmp_path / "set/train/bus/gone.png").symlink_to("nowhere")
    for root in ("set", "set/train"):
        found = read_class_folders(tmp_path / root)
        assert found.labels.tolist() == [0, 0, 1]
        assert np.array_equal(found.images[0], IMAGES[0])
    with pytest.raises(SotlabError, match="nor 100 class folders"):
        read_cifar100(tmp_path / "set")
    with pytest.raises(SotlabError, match="two or more folders"):
        read_class_folders(tmp_path / "set/train/bus")


def test_the_real_sample(real_data):
    found = read_cifar100(real_data / "cifar100")
    assert (len(found.images), found.labels.max(), found.images[0].shape) == (2500, 99, (32, 32, 3))
