from fractions import Fraction

import av
import numpy as np
import pytest

from tests.support import cut_in_half, smooth_noise, write_image
from tests.videos import FIRST_BOX, drifting, file_size_limit, read_video, write_photo, write_video

BOX = "box=[20,16,24,20]"


@pytest.fixture
def track(sotlab):
    return lambda *more: sotlab("task=track", "tracker=kcf", "output_dir=run", *more)


def found(tmp_path):
    return np.loadtxt(tmp_path / "run/boxes.txt", delimiter=",", ndmin=2)


def expected(frames):
    return pytest.approx(np.add(FIRST_BOX, np.outer(range(frames), [1, 0, 0, 0])), abs=1.5)


@pytest.mark.parametrize("rotation", [0, 90, 180, -90])
def test_a_phones_video_is_tracked_and_written_upright_at_its_rate(track, tmp_path, rotation):
    rate, images = Fraction(30000, 1001), list(drifting(8))
    stored = [np.rot90(image, -rotation // 90) for image in images]
    write_video(tmp_path / "my: clip [1].mp4", stored, rate, rotation)
    track("video=my: clip [1].mp4", BOX).succeeded()

    assert found(tmp_path) == expected(8)
    table = np.genfromtxt(tmp_path / "run/track.csv", delimiter=",", names=True)
    assert table["x"] == pytest.approx(found(tmp_path)[:, 0])
    assert table["seconds"] == pytest.approx(np.arange(8) / float(rate), abs=1e-5)
    assert ((table["confidence"] > 0.3) & (table["confidence"] <= 1)).all()
    shown, _, shown_rate = read_video(tmp_path / "run/tracked.mp4")
    assert (len(shown), shown_rate) == (8, rate)
    changed = np.abs(shown[5].astype(int) - images[5])
    assert changed[45:].mean() < 8 < 40 < changed[35:37, 27:47].mean()  # The box's lower side.


def test_uneven_frame_times_are_kept(track, tmp_path):
    write_video(tmp_path / "a.mkv", drifting(5), stamps=[3, 4, 5, 9, 103])
    track("video=a.mkv", BOX).succeeded()
    times = read_video(tmp_path / "run/tracked.mp4")[1]
    assert times == pytest.approx([0, 0.04, 0.08, 0.24, 4], abs=1e-3)
    with av.open(str(tmp_path / "run/tracked.mp4")) as container:
        assert container.duration > 4 * av.time_base


@pytest.mark.parametrize("rotation", [0, 90])
@pytest.mark.parametrize("aspect", [Fraction(2), Fraction(1, 2)])
def test_pixels_that_are_not_square_are_tracked_as_shown(track, tmp_path, aspect, rotation):
    turned = [np.rot90(image, -rotation // 90) for image in drifting(8)]
    stored = [one[:, ::2] if aspect > 1 else one.repeat(2, axis=1) for one in turned]
    write_video(tmp_path / "a.mp4", stored, rotation=rotation, pixel_aspect=aspect)
    track("video=a.mp4", BOX).succeeded()
    assert found(tmp_path) == expected(8)
    with av.open(str(tmp_path / "run/tracked.mp4")) as container:
        stream = container.streams.video[0]
        assert (stream.cctx.width, stream.cctx.height, stream.sample_aspect_ratio) == (96, 64, 1)


@pytest.mark.parametrize(("video", "count"), [("clip", 6), ("clip/0.jpg", 1)])
def test_a_phones_photos_are_tracked_and_written_upright(track, tmp_path, video, count):
    for number, image in enumerate(drifting(6)):
        write_photo(tmp_path / f"clip/{number}.jpg", image, orientation=6)
    track(f"video={video}", BOX).succeeded()
    assert found(tmp_path) == expected(count)
    assert np.shape(read_video(tmp_path / "run/tracked.mp4")[0]) == (count, 64, 96, 3)


@pytest.mark.parametrize(
    "names",
    [
        ["100.90.jpg", "100.95.jpg", "101.00.jpg", "101.05.jpg", "101.10.jpg"],
        [f"2024-05-01_12-{second // 60:02}-{second % 60:02}.jpg" for second in range(51, 63)],
        [f"frame ({number}).jpg" for number in range(1, 13)],
        [f"{number:04}_rgb.png" for number in range(1, 6)],
        [f"{number}.tif" for number in range(8, 13)],
    ],
    ids=lambda names: names[0],
)
def test_every_image_of_a_folder_is_tracked_in_natural_order(track, tmp_path, names):
    for name, image in zip(names, drifting(len(names)), strict=True):
        write_photo(tmp_path / "clip" / name, image)
    track("video=clip", BOX).succeeded()
    assert found(tmp_path) == expected(len(names))


def test_a_folder_of_frames_and_masks_is_refused_with_both_names(track, tmp_path):
    for number, image in enumerate(drifting(3)):
        for series in ("rgb", "mask"):
            write_image(tmp_path / f"clip/{number}_{series}.png", image)
    track("video=clip", BOX).refused("0_rgb.png", "0_mask.png")


def test_a_mirrored_video_is_tracked_as_it_is_shown(track, tmp_path):
    write_video(tmp_path / "a.mp4", [image[:, ::-1] for image in drifting(6)], mirrored=True)
    track("video=a.mp4", BOX).succeeded()
    assert found(tmp_path) == expected(6)


@pytest.mark.parametrize(
    ("name", "more"), [("a.h264", []), ("a.avi", []), ("a.mp4", ["frame_rate=60"])]
)
def test_a_file_without_usable_times_goes_by_its_rate_or_the_users(track, tmp_path, name, more):
    write_video(tmp_path / name, drifting(6), rate=25 if more else 60)
    track(f"video={name}", BOX, *more).succeeded()
    assert read_video(tmp_path / "run/tracked.mp4")[1] == pytest.approx(np.arange(6) / 60)


def test_joined_recordings_are_tracked_to_their_end(track, tmp_path):
    write_video(tmp_path / "a.ts", drifting(25))
    (tmp_path / "both.ts").write_bytes((tmp_path / "a.ts").read_bytes() * 2)
    track("video=both.ts", BOX).succeeded()
    assert read_video(tmp_path / "run/tracked.mp4")[1] == pytest.approx(np.arange(50) / 25)


def test_frames_that_change_size_are_tracked_in_the_first_ones_pixels(track, tmp_path):
    for number, image in enumerate(drifting(6)):
        zoom = 1 + number // 3
        write_image(tmp_path / f"clip/{number}.png", image.repeat(zoom, 0).repeat(zoom, 1))
    track("video=clip", BOX).succeeded()
    assert found(tmp_path) == expected(6)


@pytest.mark.parametrize("box", [BOX, "box=20,16,24,20", "box=(20, 16, 24, 20)", "box=20 16 24 20"])
def test_a_folder_of_odd_sized_frames_and_any_spelling_of_the_box(track, tmp_path, box):
    for number, image in enumerate(drifting(11, size=(63, 95))):
        write_image(tmp_path / f"clip/img/{number}.png", image)
    track("video=clip", box, "frame_rate=12.5").succeeded()
    assert found(tmp_path) == expected(11)
    assert read_video(tmp_path / "run/tracked.mp4")[2] == 12.5


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.ts", "a.flv"])
def test_whole_files_are_not_taken_for_cut_ones(track, tmp_path, name):
    sound = 2 if name in ("a.mp4", "a.mkv") else 0  # It outlasts the picture.
    write_video(tmp_path / name, drifting(6), sound_seconds=sound)
    track(f"video={name}", BOX, "annotate=false").succeeded()
    assert len(found(tmp_path)) == 6
    assert not (tmp_path / "run/tracked.mp4").exists()


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.flv", "a.ts", "a.wmv", "a.mpg"])
def test_a_cut_off_file_keeps_the_boxes_and_the_video_so_far(track, tmp_path, name):
    options = {"movflags": "faststart"} if name == "a.mp4" else {}
    write_video(tmp_path / name, drifting(200), **options)
    content = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(content[: len(content) * 7 // 10 | 1])
    track(f"video={name}", BOX).refused(name, "cut off", "are kept in")
    boxes = found(tmp_path)
    assert boxes[:10] == expected(10)
    assert len(boxes) == len(read_video(tmp_path / "run/tracked.mp4")[0]) < 200


def test_a_failed_write_ends_in_one_message_and_the_video_so_far_plays(track, tmp_path):
    write_video(tmp_path / "a.mkv", [smooth_noise(seed) for seed in range(60)])
    with file_size_limit(100_000):
        finished = track("video=a.mkv", BOX)
    finished.refused("tracked.mp4", "File too large")
    shown = read_video(tmp_path / "run/tracked.mp4")[0]
    assert 5 < len(found(tmp_path)) - 2 <= len(shown) < 60


def test_a_failed_write_leaves_no_half_row(track, tmp_path):
    write_video(tmp_path / "a.mkv", [next(drifting(1))] * 600)
    with file_size_limit(15_001):
        finished = track("video=a.mkv", BOX, "annotate=false")
    finished.refused("File too large")
    table = (tmp_path / "run/track.csv").read_text()
    assert table.endswith("\n")
    assert 14_900 < len(table) < 15_001


@pytest.mark.parametrize(
    ("name", "size", "aspect", "phrase"),
    [
        ("a.png", (16, 17_000), None, "17000x16, which is over the limit"),
        ("a.mjpeg", (16, 17_000), None, "17000x16, which is over the limit"),
        ("a.mp4", (16, 8500), Fraction(2), "17000x16, which is over the limit"),
        ("a.mp4", (64, 96), Fraction(1, 40), "pixel aspect ratio of 1:40"),
        ("a.mp4", (64, 96), Fraction(30), "pixel aspect ratio of 30:1"),
        ("a.png", (1, 96), None, "96x1, too thin"),
    ],
)
def test_an_extreme_frame_is_refused_before_any_output(track, tmp_path, name, size, aspect, phrase):
    image = np.zeros((*size, 3), np.uint8)
    if name == "a.png":
        write_photo(tmp_path / name, image)
    else:
        write_video(tmp_path / name, [image] * 2, pixel_aspect=aspect)
    track(f"video={name}", "box=[0,0,8,8]").refused(name, phrase)
    assert not (tmp_path / "run").exists()


def test_a_broken_image_keeps_the_boxes_so_far(track, tmp_path):
    for number, image in enumerate(drifting(5)):
        write_image(tmp_path / f"clip/{number}.jpg", image)
    cut_in_half(tmp_path / "clip/3.jpg")
    track("video=clip", BOX).refused("3.jpg", "first 3 frames are kept")
    assert found(tmp_path) == expected(3)


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["video=sound.m4a", BOX], "holds only sound"),
        (["video=indexless.mp4", BOX], "cut off before its index"),
        (["video=notes.txt", BOX], "video=notes.txt"),
        (["video=nowhere.mp4", BOX], "does not exist"),
        (["video=.", BOX], "holds no images"),
        (["video=a.mp4", "box=[200,5,10,10]"], "outside the 96x64 frame"),
        (["video=a.mp4", "box=[1,2,3]"], "not four numbers"),
        (["video=a.mp4", "box=[0.2,0.2,0.3,0.3]"], "not as shares"),
        (["video=a.mp4", BOX, "backbone=resnet18"], "means nothing to tracker=kcf"),
        (["video=a.mp4"], "box is not set"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_no_folder(track, tmp_path, arguments, phrase):
    write_video(tmp_path / "sound.m4a", [], sound_seconds=1)
    for name in ("a.mp4", "indexless.mp4"):
        write_video(tmp_path / name, drifting(3))
    cut_in_half(tmp_path / "indexless.mp4")
    (tmp_path / "notes.txt").write_text("Not a video.\n" * 200)
    track(*arguments).refused(phrase)
    assert not (tmp_path / "run").exists()


def test_a_checkpoint_tracks_and_its_result_is_never_overwritten(sotlab, trained, tmp_path):
    write_video(tmp_path / "a.mp4", drifting(3))
    command = ["task=track", f"checkpoint={trained}/checkpoints/best.ckpt", "video=a.mp4", BOX]
    sotlab(*command, "output_dir=run").succeeded()
    assert len(found(tmp_path)) == 3
    sotlab(*command, "output_dir=run").refused("not overwritten")


@pytest.mark.parametrize("tracker", ["kcf", "mil"])
def test_several_targets_start_at_their_own_frames(track, tmp_path, tracker):
    write_video(tmp_path / "a.mp4", drifting(8))
    boxes = "box=(22,16,24,20), (25,16,24,20)"
    track("video=a.mp4", boxes, "start_frame=[2,5]", f"tracker={tracker}").succeeded()
    table = np.genfromtxt(tmp_path / "run/track.csv", delimiter=",", names=True)
    for target, first in ((1, 2), (2, 5)):
        rows, own = table[table["target"] == target], tmp_path / f"run/boxes-{target}.txt"
        assert rows["frame"].tolist() == list(range(first, 8))
        assert rows["x"] == pytest.approx(20 + rows["frame"], abs=2)
        assert np.loadtxt(own, delimiter=",")[:, 0] == pytest.approx(rows["x"])
    assert read_video(tmp_path / "run/tracked.mp4")[1] == pytest.approx(np.arange(6) / 25, abs=1e-3)


@pytest.mark.parametrize(
    ("start", "cause"),
    [("3", "past the video's last frame, 2"), ("[0,1]", "2 numbers for 1 target")],
)
def test_a_start_that_does_not_fit_is_refused_before_any_output(track, tmp_path, start, cause):
    write_video(tmp_path / "a.mp4", drifting(3))
    track("video=a.mp4", BOX, f"start_frame={start}").refused(cause)
    assert not (tmp_path / "run").exists()
