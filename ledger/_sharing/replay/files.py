"""Find the files of the auditor's model, refuse any that would run code, and digest them."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ledger._util.arguments import Progress
from ledger._util.errors import LedgerError, explained

_CONFIG, _WHOLE, _INDEX = "config.json", "model.safetensors", "model.safetensors.index.json"
_ADAPTER = "adapter_config.json"
_BESIDE = (
    "added_tokens.json",
    "chat_template.jinja",
    "generation_config.json",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
)
_SHARD = re.compile(r"[\w.-]+\.safetensors")
# They make the library read other files, or fetch and run kernels.
_REFUSED = re.compile(r"transformers_weights|quantization_config|.*_implementation\w*")


def model_files(name: str) -> list[Path]:
    """All that a replay depends on, in one folder. NAME is a folder, or else a name on the hub."""
    is_local = Path(name).is_dir()
    if not is_local and (Path(name).exists() or not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name)):
        raise unusable(name, "it is neither a folder nor a name on the Hugging Face hub")
    config = Path(name, _CONFIG) if is_local else _downloaded(name, _CONFIG)
    if not config or not config.is_file():
        where = (
            "it has no config.json" if is_local else "it is no folder, and the hub did not give it"
        )
        raise unusable(name, where)
    folder = config.parent

    def has(file: str) -> bool:
        return (folder / file).is_file() or (
            not is_local and _downloaded(name, file) == folder / file
        )

    if (folder / _ADAPTER).exists():
        raise unusable(name, "it holds an adapter. Merge that into the weights first")
    if refused := next(_refused_in(_read(name, config)), None):
        raise unusable(name, f"its config.json sets {refused}. Give the plain, unquantised weights")
    shards = [_WHOLE]
    if not has(_WHOLE) and has(_INDEX):
        listed = _read(name, folder / _INDEX).get("weight_map")
        shards = sorted(set(map(str, listed.values()))) if isinstance(listed, dict) else shards
    if not shards or not all(_SHARD.fullmatch(shard) and has(shard) for shard in shards):
        raise unusable(name, "it has no whole set of safetensors files, and no other kind is read")
    if not has("tokenizer.json"):
        raise unusable(name, "it has no tokenizer.json")
    names = {_CONFIG, *shards, *filter(has, _BESIDE), *[_INDEX] * (shards != [_WHOLE])}
    return [folder / file for file in sorted(names)]


def unusable(name: str, cause: str) -> LedgerError:
    return LedgerError("bad-weights", f"{name} cannot be used as weights: {cause}.")


def digest_of(files: list[Path], progress: Progress) -> str:
    """The SHA-256 of what `sha256sum` prints for them."""
    listing = ""
    for done, path in enumerate(files, 1):
        with path.open("rb") as file:
            listing += f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {path.name}\n"
        progress("Reading the weights", done, len(files))
    return hashlib.sha256(listing.encode()).hexdigest()


def _downloaded(name: str, file: str) -> Path | None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    with suppress(OSError, ValueError, EntryNotFoundError):
        return Path(hf_hub_download(name, file))
    return None


def _read(name: str, path: Path) -> dict[str, Any]:
    with explained("bad-weights", f"{name}: its {path.name} cannot be read", RecursionError):
        if not isinstance(found := json.loads(path.read_bytes()), dict):
            raise ValueError("it is not a JSON object")
    return found


def _refused_in(config: dict[str, Any]) -> Iterator[str]:
    for key, value in config.items():
        if _REFUSED.fullmatch(key) and value not in (None, "eager", "sdpa", "hybrid", "static"):
            yield key
        elif isinstance(value, dict):
            yield from _refused_in(value)
