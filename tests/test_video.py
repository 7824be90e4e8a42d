import json
import signal
import subprocess
import time
from collections import Counter

import numpy as np
import pytest
from making import COMMAND, blank, film, label, pan, run, texts, wait_for

from shelfread import Guide, PictureError
from shelfread.demo import Stock, render_shelf
from shelfread.media.video import camera_frames, file_frames, without_password

AISLE = np.pad(
    render_shelf([[Stock("SOLANA", "Ketchup", "500g", "2.49", 5), Stock("Moutier", "Mustard", "200g", "1.79", 2)]]),
    ((34, 34), (0, 24), (0, 0)),
    "edge",
)
FRAMES = pan(AISLE)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return film(FRAMES, tmp_path_factory.mktemp("video") / "aisle.mp4", movflags="faststart")


def timed(frames):
    return [(frame, number / 30) for number, frame in enumerate(frames)]


def test_five_facings_stay_five(reader, clip):
    reading = reader.read(clip)
    assert (texts(reading).count("SOLANA"), texts(reading).count("Moutier")) == (5, 2)
    assert [(len(p.facings), str(reading.prices[p.price].amount)) for p in reading.products] == [
        (5, "2.49"),
        (2, "1.79"),
    ]
    assert all(word.seen.first <= word.seen.best <= word.seen.last for word in reading.words)
    assert "seconds" in reading.find("mustard")[0].description


def test_a_quad_belongs_to_the_best_view(reader):
    for word in reader.stream().read(timed(FRAMES)).words:
        if word.text == "Moutier":
            x = np.mean(word.quad, 0)[0] + 16 * round(30 * word.seen.best)
            assert min(abs(x - 1184), abs(x - 1398)) < 6


def test_walking_back_finds_nothing_twice_and_updates_come_once(reader):
    updates = list(reader.stream().updates(timed(FRAMES + FRAMES[::-1])))
    assert Counter(update.word.text for update in updates)["SOLANA"] == 5
    assert updates[0].time == 0


def test_a_cut_starts_afresh(reader):
    reading = reader.stream().read(timed([FRAMES[0]] * 10 + [label("Biscuits", 40, 640, 480)] * 10 + [FRAMES[0]] * 10))
    once = texts(reader.stream().read(timed(FRAMES[:1]))).count("SOLANA")
    assert (texts(reading).count("SOLANA"), texts(reading).count("Biscuits")) == (2 * once, 1)


def test_a_caller_may_reuse_its_buffer_and_change_size(reader):
    stream, buffer = reader.stream(), FRAMES[0].copy()
    for frame, moment in timed(FRAMES):
        buffer[:] = frame
        stream.push(buffer, moment)
    stream.push(blank(1, 1), 9)
    assert texts(stream.reading()).count("SOLANA") == 5


def test_a_long_walk_keeps_few_tracks(reader):
    stream = reader.stream()
    for number, frame in enumerate(pan(np.tile(AISLE[:, 14:442], (1, 20, 1)), step=40)):
        stream.push(frame, number / 15)
    assert texts(stream.reading()).count("SOLANA") == 40
    assert len(stream._tracks) < 0.3 * len(stream.reading().words)


@pytest.mark.parametrize(("name", "codec"), [("a.MOV", "libx265"), ("a.webm", "libvpx-vp9"), ("a.mkv", "libx264")])
def test_containers_codecs_and_variable_rates(reader, tmp_path, name, codec):
    path = film([label("Biscuits")] * 4, tmp_path / name, codec, times=[0, 0.1, 0.2, 1.5])
    assert [moment for _, moment in file_frames(path)] == pytest.approx([0, 0.1, 0.2, 1.5], abs=0.01)
    assert reader.read(path).text == "Biscuits"


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_rotation_flag_turns_exactly_once(tmp_path, turns):
    path = film([np.rot90(FRAMES[0], -turns)] * 2, tmp_path / "a.mp4", rotation=90 * turns)
    assert np.abs(next(file_frames(path))[0].astype(int) - FRAMES[0]).mean() < 4


def test_a_cut_off_file_gives_what_was_read_and_the_error(clip, tmp_path):
    (tmp_path / "cut.mp4").write_bytes(clip.read_bytes()[: clip.stat().st_size * 6 // 10])
    done = run("read", tmp_path / "cut.mp4", "--format", "json", code=1)
    assert "SOLANA" in [word["text"] for word in json.loads(done.stdout)["words"]]
    assert "after" in json.loads(done.stdout)["error"]
    assert "cut.mp4" in done.stderr


def test_a_playlist_is_not_followed(reader, clip):
    (playlist := clip.with_name("list.mp4")).write_text(f"ffconcat version 1.0\nfile {clip.name}\n")
    with pytest.raises(PictureError, match="not a video"):
        reader.read(playlist)


def test_drawing_and_the_other_outputs(clip, tmp_path):
    run("read", clip, "--draw", tmp_path, "-o", tmp_path / "r.jsonl")
    assert len(list(file_frames(tmp_path / "aisle.shelfread.mp4"))) == len(FRAMES)
    assert "2.49" in run("prices", tmp_path / "r.jsonl").stdout
    assert len(json.loads(run("read", tmp_path / "r.jsonl", "--format", "coco").stdout)["images"]) > 1
    run("report", tmp_path / "r.jsonl", "-o", tmp_path / "r.html")
    assert (tmp_path / "r.html").read_text("utf-8").count("data:image/jpeg") > 1


def test_a_slow_consumer_gets_the_newest_frames(clip):
    moments = []
    for _, moment in camera_frames(str(clip)):
        moments.append(moment)
        time.sleep(0.3)
    assert len(moments) < len(FRAMES) / 3
    assert moments[-1] == pytest.approx((len(FRAMES) - 1) / 30, abs=0.01)


def test_a_missing_camera_is_an_error_and_passwords_are_not_repeated(tmp_path):
    assert "cannot read this camera" in run("read", "--camera", tmp_path / "video9", code=1).stderr
    assert without_password("rtsp://user:secret@camera.example/live?key=1") == "rtsp://camera.example/live"


def test_the_guide_follows_an_item_without_chatter(reader):
    stream, guide, said = reader.stream(), Guide(["mustard", "custard"]), []
    frames = pan(np.hstack([AISLE[:, :1290], np.tile(AISLE[:, :428], (1, 3, 1))]), step=8) + [FRAMES[0] // 8] * 70
    for frame, moment in timed(frames):
        stream.push(frame, moment)
        said += guide.lines(stream.view(), moment)
    assert said == [
        "mustard in view, right",
        "mustard ahead",
        "mustard left",
        "mustard lost, last seen left",
        "too dark",
    ]


def test_find_with_a_camera_speaks(clip):
    assert run("find", "ketchup", "--camera", clip).stdout.startswith("ketchup in view")


def test_ctrl_c_keeps_the_results_so_far(tmp_path):
    path = film((FRAMES + FRAMES[::-1]) * 12, tmp_path / "long.mp4")
    process = subprocess.Popen(
        [*COMMAND, "read", path, "-o", tmp_path / "r.jsonl", "--draw", tmp_path / "drawn"], stderr=subprocess.DEVNULL
    )
    wait_for((tmp_path / "drawn").exists)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    result = json.loads((tmp_path / "r.jsonl").read_text())
    assert (result["error"], bool(result["words"])) == ("interrupted", True)
