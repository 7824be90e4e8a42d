import io
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from making import blank, label, served
from PIL import Image


def png(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return {"file": ("a.png", file.getvalue())}


@pytest.fixture(scope="module")
def client():
    with served() as (_, client):
        yield client


def test_the_routes(client, shelf_file, shelf_reading):
    upload = {"file": (str(shelf_file), shelf_file.read_bytes())}
    assert client.post("/read", files=upload).text.replace(" ", "").count('"text"') == shelf_reading.to_json().count(
        '"text"'
    )
    assert [
        (row["amount"], row["currency"])
        for row in client.post("/prices", files=upload, data={"currency": "nok"}).json()
    ][:2] == [("2.49", "NOK"), ("2.99", "NOK")]
    milk, tea = client.post("/find", files=upload, data={"items": "oat milk\ntea"}).json()
    assert (milk["places"][0]["description"], tea["places"]) == ("second shelf from the top, left, 3 facings, 1.95", [])


def test_the_api_docs_need_no_other_host(client):
    assert "://" not in client.get("/docs").text
    assert set(client.get("/openapi.json").json()["paths"]) == {"/read", "/prices", "/find", "/health"}


def test_a_path_in_a_request_is_never_opened(client, shelf_file):
    assert client.post("/read", data={"file": str(shelf_file)}).status_code == 422
    answer = client.post("/read", files={"file": (str(shelf_file), b"")})
    assert (answer.status_code, "not a picture" in answer.json()["detail"]) == (422, True)


@pytest.mark.parametrize("headers", [{"Host": "shop.example"}, {"Origin": "https://shop.example"}])
def test_other_web_pages_are_turned_away(client, headers):
    assert client.post("/read", files=png(blank(9, 9)), headers=headers).status_code == 403


def test_32_clients_lose_nothing(client):
    with ThreadPoolExecutor(32) as pool:
        answers = pool.map(lambda number: client.post("/read", files=png(label(f"Lot {number}"))), range(100, 132))
        assert client.get("/health").json()["status"] == "ok"
        assert [answer.json()["words"][-1]["text"] for answer in answers] == [str(number) for number in range(100, 132)]


def test_schemathesis_finds_no_server_error(client, tmp_path):
    command = [
        sys.executable,
        "-m",
        "schemathesis.cli",
        "run",
        f"{client.base_url}/openapi.json",
        "--checks",
        "not_a_server_error",
        "--max-examples",
        "25",
        "--seed",
        "1",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "passed" in done.stdout


def test_the_token_and_the_limits(tmp_path):
    environment = os.environ | {"SHELFREAD_TOKEN": "sesame", "TMPDIR": str(tmp_path)}
    with served("--max-upload", 2, "--max-pixels", 0.5, "--queue", 1, env=environment) as (_, client):
        assert [
            client.post("/read", files=png(blank(9, 9)), headers=h).status_code
            for h in ({}, {"Authorization": "Bearer no"})
        ] == [401, 401]
        client.headers["Authorization"] = "Bearer sesame"
        assert client.post("/read", files=png(blank(9, 9))).status_code == 200
        assert client.post("/read", files=png(blank(1000, 600))).status_code == 413
        assert client.post("/read", files={"file": bytes(2_100_000)}).status_code == 413
        endless = iter([b'--x\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n', bytes(2_100_000)])
        assert (
            client.post(
                "/read", content=endless, headers={"Content-Type": "multipart/form-data; boundary=x"}
            ).status_code
            == 413
        )
        with socket.create_connection(("127.0.0.1", client.base_url.port)) as slow:
            slow.sendall(
                b"POST /read HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer sesame\r\n"
                b"Content-Type: multipart/form-data; boundary=x\r\nContent-Length: 99\r\n\r\n"
            )
            time.sleep(1)
            full = client.post("/read", files=png(blank(9, 9)))
            assert (full.status_code, "retry-after" in full.headers, client.get("/health").status_code) == (
                503,
                True,
                200,
            )
        assert not list(tmp_path.iterdir())


def test_work_in_flight_is_finished_on_shutdown():
    with served() as (process, client), socket.create_connection(("127.0.0.1", client.base_url.port)) as connection:
        request = client.build_request("POST", "/read", files=png(label("Bread")))
        head, body = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items()), request.read()
        connection.sendall(f"POST /read HTTP/1.1\r\n{head}\r\n".encode() + body[:100])
        time.sleep(1)
        process.terminate()
        time.sleep(0.5)
        connection.sendall(body[100:])
        assert b'"Bread"' in connection.makefile("rb").read()
