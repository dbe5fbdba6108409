"""W&B online, against a stand-in server on loopback."""

import gzip
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from lle_lightning.training.wandb import STEP, SafeWandbLogger
from lle_lightning.training.workspace import build_workspace
from tests.fakes import wandb_run

# In a process of its own, since W&B reads its settings once, and can also hang at exit.
JOB = """
import sys
from lle_lightning.training.wandb import SafeWandbLogger

logger = SafeWandbLogger(project="lle-lightning", save_dir=sys.argv[1], id="abcd1234")
with logger.running():
    print("started", flush=True)
    input()
    for step in range(1, int(sys.argv[2]) + 1):
        logger.log_metrics({"loss/total": 1 / step}, step)
"""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = gzip.decompress(body) if body.startswith(b"\x1f\x8b") else body
        history, answer = self.server.history, {}
        if self.path.endswith("/abcd1234/file_stream"):
            if lines := json.loads(body).get("files", {}).get("wandb-history.jsonl"):
                history[lines["offset"] :] = lines["content"]
        elif self.path == "/graphql":
            project = {"name": "lle-lightning", "entity": {"name": "me"}}
            run = {"id": "1", "name": "abcd1234", "project": project, "config": "{}"}
            run |= {"historyLineCount": len(history), "eventsLineCount": 0, "logLineCount": 0}
            run |= {"historyTail": json.dumps(history[-1:]), "eventsTail": "[]"}
            run |= {"summaryMetrics": history[-1] if history else "{}", "wandbConfig": '{"t": 1}'}
            answer["data"] = {
                "viewer": {"id": "1", "entity": "me", "username": "me"},
                "model": project | {"bucket": run if history else None},
                "serverInfo": {"features": []},
                "createRunFiles": {"runID": "1", "uploadHeaders": [], "files": []},
                "upsertBucket": {"bucket": run},
                "upsertView": {"view": {"id": "1", "name": "nw-abc-v"}, "inserted": True},
                "project": {"id": "1", "internalId": "1"},
            }
            self.server.view += body.decode() if b"upsertView" in body else ""
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.history, server.view = [], ""
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def stop(server):
    server.shutdown()
    server.server_close()


def job(server, *arguments, meanwhile=lambda: None, **variables):
    """What the job said. It must end well."""
    address = f"http://127.0.0.1:{server.server_port}"
    env = os.environ | {"WANDB_BASE_URL": address, "WANDB_API_KEY": "x" * 40} | variables
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    command = [sys.executable, "-c", JOB, *map(str, arguments)]
    with subprocess.Popen(command, env=env, text=True, **pipes) as process:
        try:
            process.stdout.readline()
            meanwhile()
            said = process.communicate("\n", timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode == 0, said
    assert "Traceback" not in said
    return said


def test_a_resumed_job_continues_its_run_on_the_server(server, tmp_path):
    for steps in 3, 5:
        assert "runs/abcd1234" in job(server, tmp_path, steps)
    assert [json.loads(line)[STEP] for line in server.history] == [1, 2, 3, 3, 4, 5]


def test_an_unreachable_server_makes_the_run_offline(server, tmp_path):
    stop(server)
    said = job(server, tmp_path, 3, WANDB_INIT_TIMEOUT="1")
    assert "cannot be reached" in said
    assert "wandb sync" in said


def test_a_server_that_dies_does_not_hold_the_job(server, tmp_path):
    said = job(server, tmp_path, 3, meanwhile=lambda: stop(server), WANDB_FINISH_TIMEOUT="1")
    assert "To send the rest later: wandb sync" in said


def test_a_failure_inside_wandb_is_one_warning(capsys):
    class Broken:
        def log(self, values):
            raise BrokenPipeError

    tracker = SafeWandbLogger(experiment=Broken())
    for step in 1, 2:
        tracker.log_metrics({"lr": 1}, step)
    assert capsys.readouterr().err.count("W&B failed") == 1


def test_the_workspace_shows_keys_that_a_run_logs(run):
    folder = run("logger=wandb", "test_data=lolv1")
    logged = {key.partition(".")[0] for key in wandb_run(folder.path)[1]}
    curves, blind, oracle, _, pictures, _ = build_workspace("me", "p", ["lolv1"], ["seed"]).sections
    shown = {key for panel in curves.panels for key in (panel.x, *panel.y)}
    shown |= {key for panel in blind.panels[:2] + oracle.panels[:2] for key in panel.metrics}
    shown |= {panel.media_keys[0] for panel in pictures.panels}
    assert len(shown) == 10
    assert shown <= logged


def test_one_command_saves_the_workspace(server):
    address = f"http://127.0.0.1:{server.server_port}"
    env = os.environ | {"WANDB_BASE_URL": address, "WANDB_API_KEY": "x" * 40}
    command = [Path(sys.executable).with_name("lle"), "workspace", "--swept", "model.k"]
    result = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    assert "/me/lle-lightning?nw=" in result.stdout
    assert all(word in server.view for word in ("test/lolv1/gt_mean/psnr", "model.value.k"))
