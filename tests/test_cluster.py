"""Ray, on a local cluster, and S3, on a server of our own."""

import json
import os
import subprocess

import boto3
import psutil
import pyarrow.parquet
import pytest
from making import COMMAND, free_port, label, run, save, wait_for
from moto.server import ThreadedMotoServer

from shelfread.batch.cluster import ReadPictures


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for number in range(80):
        save(label(f"Item {number}", width=900, height=600), folder / f"{number:02} é.png")
    (folder / "07 é.png").write_text("damaged")
    return folder


def test_a_killed_worker_changes_nothing(photos, tmp_path):
    (tmp_path / "words.txt").write_text("ITEM")
    arguments = ["read", photos, "--lexicon", tmp_path / "words.txt", "--pattern", r"\d+"]
    local = run(*arguments, "--format", "json", code=1).stdout
    process = subprocess.Popen(
        [*COMMAND, *arguments, "--ray", "local", "-o", tmp_path / "r.jsonl"], stderr=subprocess.PIPE, text=True
    )
    wait_for(
        lambda: process.poll() is not None or any(path.stat().st_size for path in tmp_path.glob("*.partial.jsonl")), 300
    )
    workers = [
        child
        for child in psutil.Process(process.pid).children(recursive=True)
        if "ReadPictures" in " ".join(child.cmdline())
    ]
    workers[0].kill()
    errors = process.communicate(timeout=600)[1]
    assert (tmp_path / "r.jsonl").read_text("utf-8") == local, errors
    assert "ITEM" in local


def test_the_stage_takes_bytes(photos):
    rows = ReadPictures(prior="off")({"path": ["a", "b"], "bytes": [(photos / "11 é.png").read_bytes(), b""]})
    good, bad = map(json.loads, rows["result"])
    assert (good["source"], good["words"][0]["text"], bad["source"], "error" in bad) == ("a", "Item", "b", True)


@pytest.mark.parametrize("more", [[], ["--ray", "local"]])
def test_from_s3_to_s3(photos, tmp_path, more):
    port = free_port()
    keys = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test"}
    server = ThreadedMotoServer("127.0.0.1", port, verbose=False)
    server.start()
    try:
        s3 = boto3.client(
            "s3",
            "us-east-1",
            endpoint_url=f"http://127.0.0.1:{port}",
            **{name.lower(): key for name, key in keys.items()},
        )
        s3.create_bucket(Bucket="shop")
        for path in sorted(photos.iterdir())[10:14]:
            s3.upload_file(str(path), "shop", f"aisle/{path.name}")
        query = f"?region=us-east-1&scheme=http&endpoint_override=127.0.0.1:{port}"
        environment = os.environ | keys | {"AWS_EC2_METADATA_DISABLED": "true"}
        run(
            "read", f"s3://shop/aisle{query}", "-o", f"s3://shop/r.parquet{query}", *more, env=environment, cwd=tmp_path
        )
        s3.download_file("shop", "r.parquet", str(tmp_path / "r.parquet"))
    finally:
        server.stop()
    assert [row["words"][1]["text"] for row in pyarrow.parquet.read_table(tmp_path / "r.parquet").to_pylist()] == [
        "10",
        "11",
        "12",
        "13",
    ]
