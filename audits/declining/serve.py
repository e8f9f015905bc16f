"""Serve SmolLM2 for this study on one processor core: `python serve.py WEIGHTS NAME PORT`.

It answers chat completions at temperature 0, held to a JSON Schema, in float32. Calls with one
system prompt share its attention cache and are decoded together, which is all that it is for. With
a GPU, use any other server.
"""

import json
import queue
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import llguidance
import llguidance.hf
import llguidance.torch
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.models.llama.modeling_llama import apply_rotary_pos_emb

WEIGHTS, NAME, PORT = sys.argv[1:]
torch.set_num_threads(1)
tokenizer = AutoTokenizer.from_pretrained(WEIGHTS)
vocabulary = llguidance.hf.from_tokenizer(tokenizer)
model = AutoModelForCausalLM.from_pretrained(WEIGHTS, dtype=torch.float32).requires_grad_(False)
# It also gives each query's log-sum-exp, by which attention over two caches is joined.
attend = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
waiting = queue.Queue()


class Sequence:
    def __init__(self, tokens, room=0):
        config = model.config
        shape = (1, config.num_key_value_heads, len(tokens) + room, config.head_dim)
        self.cache = torch.empty(config.num_hidden_layers, 2, *shape)
        self.unread, self.length = tokens, 0


class Call(Sequence):
    def __init__(self, body):
        def tokens(messages, **options):
            text = tokenizer.apply_chat_template(messages, tokenize=False, **options)
            return tokenizer.encode(text, add_special_tokens=False)

        whole = tokens(body["messages"], add_generation_prompt=True)
        self.system, self.most = tokens(body["messages"][:1]), body["max_tokens"]
        assert body["temperature"] == 0 and whole[: len(self.system)] == self.system
        super().__init__(whole[len(self.system) :], self.most)
        schema = body["response_format"]["json_schema"]["schema"]
        grammar = llguidance.LLMatcher.grammar_from_json_schema(json.dumps(schema))
        self.grammar = llguidance.LLMatcher(vocabulary, grammar)
        self.prompt_tokens, self.written, self.done = len(whole), [], threading.Event()

    def write(self, logits):
        """The likeliest token that the schema allows, with its probability among all tokens."""
        logprobs = logits.log_softmax(-1)
        mask = llguidance.torch.allocate_token_bitmask(1, len(logits))
        llguidance.torch.fill_next_token_bitmask(self.grammar, mask)
        allowed = (mask[0, :, None] >> torch.arange(32, dtype=torch.int32) & 1).flatten().bool()
        token = int(logprobs.where(allowed, -torch.inf).argmax())
        assert self.grammar.consume_token(token)
        self.written.append((token, float(logprobs[token])))
        self.unread = [token]
        if self.grammar.is_stopped() or len(self.written) == self.most:
            self.done.set()

    def completion(self):
        text = tokenizer.decode([token for token, _ in self.written], skip_special_tokens=True)
        each = [{"token": tokenizer.decode([t]), "logprob": round(p, 4)} for t, p in self.written]
        choice = {"message": {"content": text}, "logprobs": {"content": each}}
        choice["finish_reason"] = "stop" if self.grammar.is_stopped() else "length"
        usage = {"prompt_tokens": self.prompt_tokens, "completion_tokens": len(each)}
        return {"model": NAME, "choices": [choice], "usage": usage}


def step(sequences, shared=None):
    """Read the unread tokens of each, after those that they share. Gives each one's next logits."""
    sizes = [len(own.unread) for own in sequences]
    start = shared.length if shared else 0
    places = [start + own.length + n for own in sequences for n in range(len(own.unread))]
    x = model.model.embed_tokens(torch.tensor([t for own in sequences for t in own.unread]))
    turns = model.model.rotary_emb(x, torch.tensor([places]))
    for number, layer in enumerate(model.model.layers):
        heads, normed = layer.self_attn, layer.input_layernorm(x)
        q, k, v = (
            project(normed).view(1, len(x), -1, heads.head_dim).transpose(1, 2)
            for project in (heads.q_proj, heads.k_proj, heads.v_proj)
        )
        q, k = apply_rotary_pos_emb(q, k, *turns)
        parts, fresh = [], torch.stack([k, v]).split(sizes, 3)
        for own, query, new in zip(sequences, q.split(sizes, 2), fresh, strict=True):
            cache = own.cache[number, :, :, :, : own.length + len(own.unread)]
            cache[:, :, :, own.length :] = new
            parts.append(attend(query, *cache, is_causal=not own.length))
        seen, weight = (torch.cat(part, 2) for part in zip(*parts, strict=True))
        if shared:
            before, its_weight = attend(q, *shared.cache[number])
            share = (weight - its_weight).sigmoid()[..., None]
            seen = before.lerp(seen, share)
        x = x + heads.o_proj(seen.transpose(1, 2).reshape(len(x), -1))
        x = x + layer.mlp(layer.post_attention_layernorm(x))
    for own in sequences:
        own.length += len(own.unread)
    return model.lm_head(model.model.norm(x[torch.tensor(sizes).cumsum(0) - 1]))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        waiting.put(call := Call(json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
        call.done.wait()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(call.completion()).encode())


ThreadingHTTPServer.request_queue_size = 128
server = ThreadingHTTPServer(("127.0.0.1", int(PORT)), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
calls, system, prefix = [], None, None
while True:
    while not calls or not waiting.empty():
        calls.append(waiting.get())
    if calls[0].system != system:
        system = calls[0].system
        step([prefix := Sequence(system)])
    batch = [call for call in calls if call.system == system]
    for call, logits in zip(batch, step(batch, prefix), strict=True):
        call.write(logits)
    calls = [call for call in calls if not call.done.is_set()]
