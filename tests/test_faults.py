"""Faults that users of other readers report, where no other test has them."""

import json
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
from making import blank, film, label, run, save, texts
from PIL import ExifTags, Image

from shelfread import load

linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
UPRIGHT = np.vstack([label("Bread", 40, 240, 100), blank(240, 60)])
# What a camera stores under each EXIF orientation, from the standard and not from the reader's own table.
STORED = {
    1: UPRIGHT,
    2: UPRIGHT[:, ::-1],
    3: UPRIGHT[::-1, ::-1],
    4: UPRIGHT[::-1],
    5: UPRIGHT.swapaxes(0, 1),
    6: np.rot90(UPRIGHT),
    7: UPRIGHT[::-1, ::-1].swapaxes(0, 1),
    8: np.rot90(UPRIGHT, -1),
}
PRELUDE = """
import json, os, re, sys
def status(field):
    return int(re.search(field + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def in_a_new_process(program, *arguments):
    """What the program prints, as JSON. It must leave stderr empty."""
    done = subprocess.run(
        [sys.executable, "-B", "-c", PRELUDE + textwrap.dedent(program), *arguments],
        capture_output=True,
        text=True,
        timeout=600,
        cwd=Path(__file__).parent,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


@pytest.mark.parametrize("name", ["a.jpg", "a.heic"])
@pytest.mark.parametrize("orientation", STORED)
def test_boxes_are_in_the_upright_picture(reader, tmp_path, orientation, name):
    (exif := Image.Exif())[ExifTags.Base.Orientation] = orientation
    image = Image.fromarray(STORED[orientation])
    (pillow_heif.from_pillow(image) if name == "a.heic" else image).save(tmp_path / name, exif=exif.tobytes())
    reading = reader.read(tmp_path / name)
    assert (reading.width, reading.height, texts(reading)) == (240, 160, ["Bread"])
    assert np.allclose(reading.words[0].quad, reader.read(UPRIGHT).words[0].quad, atol=5)


def test_names_in_any_script_as_input_and_as_output(tmp_path):
    photo = save(UPRIGHT, tmp_path / "货架" / "étiquette 1.png")
    video = film([UPRIGHT] * 3, photo.with_suffix(".mp4"))
    folder = tmp_path / "结果 é"
    run("read", photo, video, "-o", folder / "résumé 1.jsonl", "--draw", folder)
    assert [(r.source, r.text) for r in load(folder / "résumé 1.jsonl")] == [
        (str(photo), "Bread"),
        (str(video), "Bread"),
    ]
    assert {path.name for path in folder.glob("é*")} == {"étiquette 1.shelfread.jpg", "étiquette 1.shelfread.mp4"}


def test_pictures_with_no_text_are_no_failure(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (90, 120, 3), np.uint8)
    for number, pixels in enumerate([blank(120, 90, 255), blank(120, 90, 0), noise, blank(1, 1), blank(5000, 1)]):
        save(pixels, tmp_path / f"{number}.png")
    done = run("read", tmp_path, "--format", "json", "--draw", tmp_path)
    assert ([json.loads(line)["words"] for line in done.stdout.splitlines()], done.stderr) == ([[]] * 5, "")


@linux
def test_48_megapixels_need_a_few_copies_of_the_picture_at_most():
    words, kilobytes = in_a_new_process("""
        from shelfread import Reader
        from shelfread.demo import write
        import numpy as np
        reader, pixels = Reader(threads=2), np.full((6000, 8000, 3), 240, np.uint8)
        write(pixels, "Mustard", 5000, 4000, 24)
        before = status("VmRSS")
        print(json.dumps([reader.read(pixels).text, status("VmHWM") - before]))
    """)
    assert words == "Mustard"
    assert kilobytes < 3 * 144_000


@linux
def test_memory_levels_off_over_pictures_of_differing_sizes():
    sizes = in_a_new_process("""
        from making import label
        from shelfread import Reader
        reader, sizes = Reader(threads=1), []
        for number in range(240):
            reader.read(label("Tea", 24, 70 + number * 37 % 131, 36 + number * 11 % 61))
            sizes.append(status("VmRSS"))
        print(sizes)
    """)
    assert max(sizes[-20:]) - max(sizes[:80]) < 6_000


@linux
def test_two_readers_on_one_cpu_start_no_threads():
    assert in_a_new_process("""
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        from making import label
        from shelfread import Reader
        before, readers = status("Threads"), [Reader(), Reader(threads=64)]
        print(json.dumps([[r.read(label("Bread", width=2400)).text for r in readers], status("Threads") - before]))
    """) == [["Bread", "Bread"], 0]


def test_a_thread_reads_on_after_the_main_thread_has_ended():
    assert in_a_new_process("""
        import threading
        from making import label
        from shelfread import Reader
        def read(reader):
            threading.main_thread().join()
            print(json.dumps([reading.text for reading in reader.read_many([label("Bread")])]))
        threading.Thread(target=read, args=[Reader()]).start()
    """) == ["Bread"]


@linux
def test_reading_and_drawing_need_no_network_no_other_place_to_write_and_no_libgl(tmp_path):
    """Watched and not forbidden by permissions, which do not bind root."""
    photo = save(UPRIGHT, tmp_path / "a.png")
    program = """
        photo, folder, used = *sys.argv[1:], []
        def watch(event, values):
            writes = event == "os.mkdir" or (event == "open" and values[2] & (os.O_WRONLY | os.O_RDWR))
            if event.startswith("socket.") or (writes and not str(values[0]).startswith((folder, os.devnull))):
                used.append(f"{event} {values}")
        sys.addaudithook(watch)
        from shelfread.cli import main
        sys.argv[1:] = "read", photo, "--draw", folder, "-o", folder + "/a.txt"
        try:
            main()
        finally:
            print(json.dumps(used + re.findall("libGL.*", open("/proc/self/maps").read())))
    """
    assert in_a_new_process(program, photo, tmp_path) == []
    assert (tmp_path / "a.txt").read_text() == "Bread\n"
    assert (tmp_path / "a.shelfread.jpg").exists()
