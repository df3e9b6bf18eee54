"""A stand-in for W&B's server on loopback, for the real client to talk to."""

import gzip
import json
import os
import re
import subprocess
import sys
import threading
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from sotlab.core.settings import flatten

ENTITY = "lab"
LONGEST_NAME = 128


@dataclass
class StoredRun:
    fields: dict = field(default_factory=dict)
    lines: dict = field(default_factory=dict)
    """The history by line number. As on the real server, a line that comes again replaces it."""
    summary: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)
    exit_code: int | None = None

    @property
    def history(self):
        return [json.loads(self.lines[at]) for at in sorted(self.lines)]

    @property
    def config(self):
        return {key: one["value"] for key, one in json.loads(self.fields["config"]).items()}


class Server(ThreadingHTTPServer):
    request_queue_size = 128  # The client uploads a run's files all at once.

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.runs, self.artifacts, self.views = defaultdict(StoredRun), {}, {}
        self.status = 200
        """Any other is the answer to every request."""

    @property
    def environment(self):
        """Keeps the client on this server. Its system monitor knows a cloud's address too."""
        quiet = ("STATS", "MACHINE_INFO", "META")
        return {
            "WANDB_BASE_URL": self.url,
            "WANDB_API_KEY": "0" * 40,
            "WANDB_ERROR_REPORTING": "false",
            "WANDB_X_STATS_COREWEAVE_METADATA_BASE_URL": self.url,
            **{f"WANDB_X_DISABLE_{name}": "true" for name in quiet},
        }

    def graphql(self, query, given):
        name = re.search(r"(?:query|mutation)\s+(\w+)", query)[1]
        project = {"id": "p", "name": "sotlab", "entity": {"id": "e", "name": ENTITY}}
        given = given.get("input", given)
        match name.lower():
            case "viewer" | "getviewer" | "getdefaultentity":
                names = dict.fromkeys(("id", "entity", "username", "name"), ENTITY)
                return {"viewer": {**names, "flags": "{}", "teams": {"edges": []}}}
            case "serverfeaturesquery":
                return {"serverInfo": {"features": []}}
            case "upsertbucket":
                return {"upsertBucket": {"bucket": self._upsert(given) | {"project": project}}}
            case "runresumestatus":
                return {"model": project | {"bucket": self._resumed(given["name"])}}
            case "runstoppedstatus":
                return {"project": {"run": {"stopped": False}}}
            case "createrunfiles":
                place = f"{self.url}/runs/{given['run']}"
                files = [{"name": one, "uploadUrl": f"{place}/{one}"} for one in given["files"]]
                return {"createRunFiles": {"runID": "r", "uploadHeaders": [], "files": files}}
            case "getprojects":
                listed = project | {
                    "entityName": ENTITY,
                    "createdAt": "",
                    "isBenchmark": False,
                    "user": None,
                }
                page = {"endCursor": None, "hasNextPage": False}
                return {"models": {"pageInfo": page, "edges": [{"node": listed}]}}
            case "runs":
                return {"project": self._listed(json.loads(given["filters"]))}
            case "projectinternalid":
                return {"project": {"internalId": "p"}}
            case "upsertview" | "upsertview2":
                self.views[key := given.get("id") or f"view{len(self.views)}"] = given
                return {"upsertView": {"view": given | {"id": key, "project": project}}}
        return self._artifact(name, given)

    def _upsert(self, given):
        if len(given.get("groupName") or "") > LONGEST_NAME:
            raise ValueError("128 limit exceeded for GroupName")
        run = self.runs[name := given.get("name") or given["id"]]
        run.fields |= {key: one for key, one in given.items() if one is not None}
        shown = {key: run.fields.get(key) for key in ("displayName", "config")}
        return {"id": name, "name": name, "historyLineCount": len(run.lines), **shown}

    def _listed(self, filters):
        columns = {"group": "groupName", "sweep": "sweep"}
        nodes = [
            self._resumed(name) | {"state": "finished", "projectId": 1, "sweepName": None}
            for name, run in self.runs.items()
            if all(run.fields.get(columns[key]) == value for key, value in filters.items())
        ]
        edges, page = [{"node": one} for one in nodes], {"hasNextPage": False}
        return {"runCount": len(nodes), "runs": {"edges": edges, "pageInfo": page}}

    def _resumed(self, name):
        if (run := self.runs.get(name)) is None:
            return None
        return {
            "id": name,
            "name": name,
            "config": run.fields.get("config"),
            "summaryMetrics": json.dumps(run.summary),
            "historyLineCount": len(run.lines),
            "historyTail": json.dumps([json.dumps(row) for row in run.history[-1:]]),
            "eventsLineCount": 0,
            "eventsTail": "[]",
            "logLineCount": 0,
            "tags": run.fields.get("tags", []),
            "wandbConfig": '{"t":1}',
        }

    def _artifact(self, name, given):
        match name:
            case "CreateArtifact":
                key = given["artifactCollectionName"]
                self.artifacts[key] = {"type": given["artifactTypeName"], "files": {}}
                made = {"id": key, "state": "PENDING", "artifactSequence": {}}
                return {"createArtifact": {"artifact": made}}
            case "CreateArtifactManifest":
                file = {"id": "m", "uploadUrl": f"{self.url}/manifests/m/m", "uploadHeaders": []}
                return {"createArtifactManifest": {"artifactManifest": {"id": "m", "file": file}}}
            case "CreateArtifactFiles":
                nodes = [
                    {
                        "uploadUrl": f"{self.url}/artifacts/{one['artifactID']}/{one['name']}",
                        "uploadHeaders": [],
                        "artifact": {"id": one["artifactID"]},
                    }
                    for one in given["artifactFiles"]
                ]
                return {"createArtifactFiles": {"files": {"edges": [{"node": n} for n in nodes]}}}
            case "CommitArtifact":
                self.artifacts[given["artifactID"]]["committed"] = True
                return {"commitArtifact": {"artifact": {"id": given["artifactID"], "digest": ""}}}
            case "ArtifactType":
                return {"project": None}
        return {}

    def handle_error(self, *_):
        """A client that gives up closes its connection."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(*_)

    def stream(self, name, sent):
        run, files = self.runs[name], sent.get("files") or {}
        if history := files.get("wandb-history.jsonl"):
            run.lines.update(enumerate(history["content"], history["offset"]))
        if summary := files.get("wandb-summary.json"):
            run.summary = json.loads(summary["content"][-1])
        run.exit_code = sent.get("exitcode", run.exit_code)

    def store(self, path, content):
        _, kind, owner, name = unquote(path).split("/", 3)
        if kind == "runs":
            self.runs[owner].files[name] = content
        elif kind == "artifacts":
            self.artifacts[owner]["files"][name] = content


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        content, status, answer = self._content(), self.server.status, {}
        if status == 200 and self.path.endswith("/graphql"):
            sent = json.loads(content)
            try:
                answer = {"data": self.server.graphql(sent["query"], sent.get("variables") or {})}
            except ValueError as error:
                status, answer = 400, {"errors": [{"message": str(error)}]}
        elif status == 200 and self.path.endswith("/file_stream"):
            self.server.stream(self.path.split("/")[-2], json.loads(content))
        self._send(status, answer)

    def do_PUT(self):
        content, status = self._content(), self.server.status
        if status == 200:
            self.server.store(self.path, content)
        self._send(status, {})

    def _content(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        return gzip.decompress(content) if self.headers["Content-Encoding"] == "gzip" else content

    def _send(self, status, answer):
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def sync(folder, *options):
    """Run `wandb sync` in a run's folder, with a service of its own as in a user's shell."""
    environment = {key: one for key, one in os.environ.items() if key != "WANDB_SERVICE"}
    command = [sys.executable, "-m", "wandb", "sync", *options]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "ERROR" not in done.stderr, done.stderr


def panels_of(view):
    """List the panels of a saved workspace or report."""

    def walk(node):
        if isinstance(node, dict) and "viewType" in node:
            yield node
        elif isinstance(node, dict | list):
            for child in node.values() if isinstance(node, dict) else node:
                yield from walk(child)

    return list(walk(json.loads(view["spec"])))


def keys_in(panel):
    """Return the keys that a panel reads. Those of the config begin with "config:"."""
    config, text = panel["config"], json.dumps(panel["config"])
    named = [*config.get("metrics", []), *config.get("mediaKeys", [])]
    named += [config[axis] for axis in ("xAxis", "yAxis") if axis in config]
    named += [f"config:{config['groupBy']}"] if "groupBy" in config else []
    named += re.findall(r'"name": "tableKey", "value": "([^"]+)"', text)
    named += re.findall(r'"key": {"nodeType": "const", "type": "string", "val": "([^"]+)"', text)
    assert named, panel
    return {key.removeprefix("summary:").replace(".value", "") for key in named}


def logged_keys(runs):
    configs = {f"config:{key}" for run in runs for key, _ in flatten(run.config)}
    return configs.union(*(run.summary for run in runs))
