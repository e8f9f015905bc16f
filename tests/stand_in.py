"""A loopback server that speaks the parts of the OpenAI and Anthropic APIs that we use."""

import json
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

DROP = object()


def error(status, message, **headers):
    return status, {"error": {"message": message, "type": "error"}}, headers


def gemini_error(status, message, **more):
    """Its OpenAI endpoint wraps an error in an array."""
    name = "RESOURCE_EXHAUSTED" if status == 429 else "INVALID_ARGUMENT"
    return status, [{"error": {"code": status, "message": message, "status": name, **more}}], {}


def openrouter_error(code, message, *, status=200, **metadata):
    """Once it has chosen an upstream, its status is 200 whatever comes of the call."""
    return status, {"error": {"code": code, "message": message, "metadata": metadata}}, {}


def completion(usage, text="4"):
    choice = {"message": {"content": text}, "finish_reason": "stop"}
    return 200, {"choices": [choice], "usage": usage}, {}


def thinking_unseen(tokens):
    """As Gemini counts: thinking is in the total alone."""
    return completion({"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15 + tokens})


CAP_USED_UP = error(
    400,
    "Could not finish the message because max_tokens or model output limit was reached. "
    "Please try again with higher max_tokens.",
)
WANTS_THE_OTHER_CAP = error(
    400,
    "Unsupported parameter: 'max_tokens' is not supported with this model. "
    "Use 'max_completion_tokens' instead.",
)
MODERATED = openrouter_error(
    403,
    'm requires moderation on OpenAI. Your input was flagged for "violence". '
    "No credits were charged.",
    status=403,
    reasons=["violence"],
    flagged_input="my account was over its usage limit",
)


@dataclass
class Trickle:
    """A reply that never ends: `start`, and then a space at a time until the client hangs up."""

    start: bytes = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\n\r\n"


class StandIn(ThreadingHTTPServer):
    """`reply(body)` gives the text of a reply, a (status, JSON, headers), a Trickle, or DROP."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.root = f"http://127.0.0.1:{self.server_port}"
        self.url = self.root + "/v1"
        self.reply = lambda body: '{"answer": "ESCALATE", "confidence": 0.5}'
        self.after_batch_is_made = lambda: None
        self.calls, self.headers, self.files, self.batches = [], [], {}, []
        self.batch_status = "completed"
        # OpenAI takes a batch of more calls than this, and then fails it.
        self.queue_limit, self.queue_tokens = None, 2_000_000
        # What a download brings in place of the file, by "out" and "err", and an upload by "in".
        self.instead_of_file = {}
        self.archived = False
        self.hung_up = threading.Event()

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
        fits = self.queue_limit is None or len(requests) <= self.queue_limit
        results = [(name, self.complete(body, anthropic)) for name, body in requests if fits]
        batch = {"id": f"batch{len(self.batches)}", "metadata": metadata, "results": results}
        batch |= {"size": len(requests), "fits": fits}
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
                "archived_at": datetime.now(UTC).isoformat() if self.archived else None,
                "results_url": f"{self.url}/messages/batches/{name}/results" if ended else None,
            }
        files = {"output_file_id": f"{name}-out", "error_file_id": f"{name}-err"} if ended else {}
        if not batch["fits"]:
            message = (
                f"Enqueued token limit reached for m in organization org-1. Limit: "
                f"{self.queue_tokens:,} enqueued tokens. Please try again once some in_progress "
                "batches have been completed."
            )
            errors = {"data": [{"code": "token_limit_exceeded", "message": message}]}
            files = {"status": "failed", "errors": errors}
        answered = sum(one is not DROP and one[0] == 200 for _, one in batch["results"])
        return {
            "id": name,
            "created_at": int(time.time()),
            "status": self.batch_status,
            "metadata": batch["metadata"],
            "request_counts": {"total": batch["size"], "completed": answered},
            **files,
        }

    def result_lines(self, batch, anthropic, which):
        for name, result in reversed(batch["results"]):
            if result is DROP:
                if self.batch_status == "expired" and anthropic:
                    yield {"custom_id": name, "result": {"type": "expired"}}
                elif self.batch_status == "expired" and which == "err":
                    yield {"custom_id": name, "response": None, "error": {"code": "batch_expired"}}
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
        if isinstance(result, Trickle):
            with suppress(OSError):
                self.wfile.write(result.start)
                for _ in range(3000):
                    time.sleep(0.02)
                    self.wfile.write(b" ")
            self.server.hung_up.set()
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
            return self.answer(server.instead_of_file.get("in") or (200, {"id": name}, {}))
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
            if instead := server.instead_of_file.get(named[2] or "out"):
                return self.answer(instead)
            lines = server.result_lines(batch, anthropic, named[2])
            return self.answer(
                (200, "".join(json.dumps(line) + "\n" for line in lines).encode(), {})
            )
        return self.answer((200, server.describe(batch, anthropic), {}))
