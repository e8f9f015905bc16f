"""A loopback server that speaks the parts of the OpenAI and Anthropic APIs that we use."""

import json
import re
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

DROP = object()


def error(status, message, **headers):
    return status, {"error": {"message": message, "type": "error"}}, headers


class StandIn(ThreadingHTTPServer):
    """`reply(body)` gives the text of a reply, a (status, JSON, headers), or DROP."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.root = f"http://127.0.0.1:{self.server_port}"
        self.url = self.root + "/v1"
        self.reply = lambda body: '{"answer": "ESCALATE", "confidence": 0.5}'
        self.after_batch_is_made = lambda: None
        self.calls, self.headers, self.files, self.batches = [], [], {}, []
        self.batch_status = "completed"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Clients are killed on purpose."""

    def asked(self):
        return [call["messages"][-1]["content"] for call in self.calls]

    def complete(self, body, anthropic):
        self.calls.append(body)
        text = self.reply(body)
        if not isinstance(text, str):
            return text
        if anthropic:
            content = [
                {"type": "thinking", "thinking": "Hm.", "signature": ""},
                {"type": "text", "text": text},
            ]
            usage = {"input_tokens": 4, "cache_read_input_tokens": 6, "output_tokens": 5}
            return (
                200,
                {
                    "model": body["model"],
                    "content": content,
                    "stop_reason": "end_turn",
                    "usage": usage,
                },
                {},
            )
        choice = {"message": {"content": text}, "finish_reason": "stop"}
        if body.get("logprobs"):
            choice["logprobs"] = {"content": [{"token": text, "logprob": -0.5}]}
        usage = {"prompt_tokens": 10, "completion_tokens": 5}
        return (
            200,
            {"model": body["model"] + "-2026-01-01", "choices": [choice], "usage": usage},
            {},
        )

    def make_batch(self, requests, anthropic, metadata=None):
        results = [(name, self.complete(body, anthropic)) for name, body in requests]
        batch = {"id": f"batch{len(self.batches)}", "metadata": metadata, "results": results}
        self.batches.insert(0, batch)
        return self.after_batch_is_made() or (200, self.describe(batch, anthropic), {})

    def describe(self, batch, anthropic):
        name, ended = batch["id"], self.batch_status != "in_progress"
        if anthropic:
            return {
                "id": name,
                "created_at": datetime.now(UTC).isoformat(),
                "processing_status": "ended" if ended else "in_progress",
                "request_counts": {"processing": len(batch["results"]), "succeeded": 0},
                "results_url": f"{self.url}/messages/batches/{name}/results" if ended else None,
            }
        files = {"output_file_id": f"{name}-out", "error_file_id": f"{name}-err"} if ended else {}
        return {
            "id": name,
            "created_at": int(time.time()),
            "status": self.batch_status,
            "metadata": batch["metadata"],
            **files,
        }

    def result_lines(self, batch, anthropic, which):
        for name, result in reversed(batch["results"]):
            if result is DROP:
                continue
            status, body, _ = result
            if anthropic:
                failure = {
                    "type": "errored",
                    "error": {
                        "type": "error",
                        "error": {**body.get("error", {}), "type": "invalid_request_error"},
                    },
                }
                yield {
                    "custom_id": name,
                    "result": {"type": "succeeded", "message": body} if status == 200 else failure,
                }
            elif (status == 200) == (which == "out"):
                yield {
                    "custom_id": name,
                    "response": {"status_code": status, "body": body},
                    "error": None,
                }


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, result):
        if result is DROP:
            return
        status, body, headers = result
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        with suppress(OSError):
            self.send_response(status)
            for name, value in {
                "content-type": "application/json",
                "content-length": len(data),
                **headers,
            }.items():
                self.send_header(name.replace("_", "-"), str(value))
            self.end_headers()
            self.wfile.write(data)

    def do_POST(self):
        server, data = self.server, self.rfile.read(int(self.headers["content-length"]))
        server.headers.append(self.headers)
        if self.path == "/v1/files":
            name = f"file{len(server.files)}"
            server.files[name] = [
                json.loads(line) for line in re.findall(rb'^\{"custom_id.*', data, re.M)
            ]
            return self.answer((200, {"id": name}, {}))
        body = json.loads(data)
        if self.path == "/v1/batches":
            requests = [
                (line["custom_id"], line["body"]) for line in server.files[body["input_file_id"]]
            ]
            return self.answer(server.make_batch(requests, False, body["metadata"]))
        if self.path == "/v1/messages/batches":
            return self.answer(
                server.make_batch(
                    [(one["custom_id"], one["params"]) for one in body["requests"]], True
                )
            )
        if self.path in ("/v1/messages", "/v1/chat/completions"):
            return self.answer(server.complete(body, self.path == "/v1/messages"))
        return self.answer(error(404, "no such path"))

    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        anthropic = "/messages/" in url.path
        named = re.search(r"/(batch\d+)(?:-(out|err))?", url.path)
        if not named:
            # One to a page, so that a client has to follow the cursor.
            query, ids = parse_qs(url.query), [batch["id"] for batch in server.batches]
            after = (query.get("after") or query.get("after_id") or [None])[0]
            start = ids.index(after) + 1 if after else 0
            page = [
                server.describe(batch, anthropic) for batch in server.batches[start : start + 1]
            ]
            last = page[0]["id"] if page else None
            return self.answer(
                (200, {"data": page, "has_more": start + 1 < len(ids), "last_id": last}, {})
            )
        batch = next((one for one in server.batches if one["id"] == named[1]), None)
        if not batch:
            return self.answer(error(404, "no such batch"))
        if url.path.endswith(("/results", "/content")):
            lines = server.result_lines(batch, anthropic, named[2])
            return self.answer(
                (200, "".join(json.dumps(line) + "\n" for line in lines).encode(), {})
            )
        return self.answer((200, server.describe(batch, anthropic), {}))
