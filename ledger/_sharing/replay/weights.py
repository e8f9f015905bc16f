"""A language model under transformers: its prompts, its tokens and its logits."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import llguidance.hf
import torch
import transformers

from ledger._sharing.replay.exchange import CannotReplayError, Exchange
from ledger._sharing.replay.files import unusable
from ledger._sharing.replay.settings import Penalty
from ledger._sharing.replay.spelling import utf8

_LONGEST = 32_768
# Tokens in one forward pass, which bounds the memory for attention and for logits.
_AT_ONCE = 256
_LOCAL_DATA_ONLY = {"local_files_only": True, "trust_remote_code": False}
_LARGE_BYTES = 2**30


class Weights:
    def __init__(self, name: str, files: list[Path]) -> None:
        folder = files[0].parent
        device = "cuda" if torch.cuda.is_available() else "cpu"
        device = "mps" if torch.backends.mps.is_available() else device
        self.precision = _precision(device, sum(file.stat().st_size for file in files))
        try:
            with _quietly():
                self._tokenizer = transformers.AutoTokenizer.from_pretrained(
                    folder, **_LOCAL_DATA_ONLY
                )
                model, loaded = transformers.AutoModelForCausalLM.from_pretrained(
                    folder,
                    use_safetensors=True,
                    dtype=getattr(torch, self.precision),
                    output_loading_info=True,
                    **_LOCAL_DATA_ONLY,
                )
            if loaded["missing_keys"]:
                raise ValueError(f"it lacks {min(loaded['missing_keys'])}")
            self._model, config = model.to(device).eval(), model.config.get_text_config()
            ends = model.generation_config.eos_token_id
            ends = [self._tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])]
            self.ends: list[int] = [end for end in dict.fromkeys(ends) if end is not None]
            size = max(config.vocab_size, len(self._tokenizer))
            self.vocabulary = llguidance.hf.from_tokenizer(self._tokenizer, size, self.ends[0])
        except Exception as error:
            cause = str(error).strip().partition("\n")[0][:300].rstrip(".")
            raise unusable(name, cause or type(error).__name__) from None
        self.context = min(_LONGEST, getattr(config, "max_position_embeddings", None) or _LONGEST)
        # What servers apply unasked: Ollama its own, and some others that of the weights.
        own = float(model.generation_config.repetition_penalty or 1)
        self.penalties = [Penalty(1.1, 64), *[Penalty(own, _LONGEST)] * (own != 1)]
        self.pieces: list[bytes] = [self.vocabulary.decode_bytes([token]) for token in range(size)]
        self.ids = {piece: token for token, piece in enumerate(self.pieces)}
        self._cache: Any = None
        self._cached: list[int] = []

    @property
    def gives_the_date(self) -> bool:
        return "strftime_now" in str(self._tokenizer.chat_template)

    def tokens_of(self, text: bytes) -> list[int]:
        return list(self.vocabulary.tokenize_bytes(text))

    def prompt_for(self, exchange: Exchange) -> list[int]:
        asked = exchange.asked
        if not isinstance(asked, str):
            if not self._tokenizer.chat_template:
                raise CannotReplayError("these weights come with no chat template")
            try:
                asked = self._tokenizer.apply_chat_template(
                    asked,
                    tokenize=False,
                    add_generation_prompt=True,
                    strftime_now=lambda form: datetime.fromisoformat(exchange.time).strftime(form),
                )
            except Exception as error:
                cause = f"the chat template refuses its messages: {str(error)[:100]}"
                raise CannotReplayError(cause) from None
        self.require_room(len(utf8(str(asked)) + utf8(exchange.response.text or "")) // 64)
        is_bare = isinstance(exchange.asked, str)
        with _quietly():
            return list(self._tokenizer.encode(asked, add_special_tokens=is_bare))

    def require_room(self, tokens: int) -> None:
        if tokens > self.context:
            raise CannotReplayError(f"with its prompt it is longer than {self.context:,} tokens")

    def logits(self, tokens: Sequence[int], first: int) -> Iterator[Any]:
        """A row for each token from `first` on, and one for what follows them."""
        self.require_room(len(tokens))
        shared = len(os.path.commonprefix([self._cached, list(tokens[: first - 1])]))  # noqa: RUF071
        for start in range(self._rewind(shared), len(tokens), _AT_ONCE):
            part = list(tokens[start : start + _AT_ONCE])
            wanted = min(len(part), start + len(part) - first + 1)
            cache, cached, self._cache, self._cached = self._cache, self._cached, None, []
            try:
                with torch.inference_mode():
                    output = self._model(
                        torch.tensor([part], device=self._model.device),
                        cache=cache,
                        use_cache=True,
                        logits_to_keep=max(1, wanted),
                    )
                self._cache, self._cached = output.cache, cached + part
            except (RuntimeError, MemoryError, IndexError, TypeError, AttributeError) as error:
                raise CannotReplayError(f"the model failed on it: {str(error)[:100]}") from None
            if wanted > 0:
                rows = output.logits[0, -wanted:].float().cpu()
                if rows.isnan().any():
                    raise CannotReplayError("the model gave logits that are not numbers")
                yield from rows

    def _rewind(self, shared: int) -> int:
        """Keep what is cached of the first tokens. Only a plain cache can forget the others."""
        layers = getattr(self._cache, "layers", None)
        if shared and layers and all(type(own) is transformers.DynamicLayer for own in layers):
            if excess := len(self._cached) - shared:
                self._cache.crop(-excess)
            del self._cached[shared:]
        else:
            self._cache, self._cached = None, []
        return len(self._cached)


def _precision(device: str, size: int) -> str:
    """Half precision adds noise of its own, so it is used only where it saves much."""
    if device == "cuda":
        is_native = torch.cuda.is_bf16_supported()
    else:
        is_native = device == "mps" or torch.cpu.get_capabilities().get("amx_bf16", False)
    return "bfloat16" if is_native and size > _LARGE_BYTES else "float32"


@contextmanager
def _quietly() -> Iterator[None]:
    logging = transformers.utils.logging
    level, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if had_bars:
            logging.enable_progress_bar()
