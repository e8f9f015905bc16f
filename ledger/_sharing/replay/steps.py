"""What one row of logits says about the token that was written there."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

from ledger._sharing.replay.judge import MOST_GAP, Draw, Step
from ledger._sharing.replay.schema import HeldReply
from ledger._sharing.replay.settings import Decoding, Penalty
from ledger._sharing.replay.spelling import Spelling
from ledger._sharing.replay.weights import Weights

# Under a schema, hundreds of tokens of white space may come before the first rival.
_LOOKED_AT, _LOOKED_AT_IF_HELD = 12, 1024
_COLDEST = 0.01


@dataclass(frozen=True)
class Scorer:
    weights: Weights
    spelling: Spelling
    decoding: Decoding
    held: HeldReply | None
    penalty: Penalty | None

    def step(
        self, logits: Any, token: int, written: bytes, before: Sequence[int]
    ) -> tuple[Step, dict[int, float]]:
        """With the logit of each likely token that would give the same reply, `token` included."""
        weights, spelling, row = self.weights, self.spelling, self._penalised(logits, before)
        offset, is_end = spelling.offset(written), token in weights.ends
        if is_end:
            token = max(weights.ends, key=lambda end: float(row[end]))
        piece, own = weights.pieces[token], float(row[token])
        at, open_row = self._held_at(offset), row
        if self.held and at is not None:
            mask = torch.frombuffer(bytearray(self.held.allowed(at)), dtype=torch.uint8)
            open_row = row.masked_fill(mask[: len(row)] == 0, -math.inf)
            open_row[token] = own
        rival, spellers = None, {token: own}
        is_free = not self.held or offset < spelling.thought
        if is_free or at is not None:
            rival = self._look(open_row, token, written, at, spellers)
        lead = -math.inf if rival is None else float(row[rival]) - own
        recorded, logprob = spelling.recorded.get(offset, (None, None))
        is_recorded = recorded == piece and not is_end
        temperature = self.decoding.temperature
        step = Step(
            offset,
            None if is_end else _shown(piece),
            None if rival is None or rival in weights.ends else _shown(weights.pieces[rival]),
            lead,
            logprob if is_recorded else None,
            self._logprobs(logits, open_row, token) if is_recorded else (),
            self._draw(open_row, token, rival) if temperature and rival is not None else None,
        )
        return step, spellers

    def _held_at(self, offset: int) -> int | None:
        """Where this is in the JSON text, if it is in it."""
        at = offset - self.spelling.start
        return at if self.held and 0 <= at < len(self.held.text) else None

    def _look(
        self, row: Any, token: int, written: bytes, at: int | None, spellers: dict[int, float]
    ) -> int | None:
        """The best rival. Other ways to write the reply go into `spellers`."""
        ends, rival = self.weights.ends, None
        best = row.topk(min(len(row), _LOOKED_AT if at is None else _LOOKED_AT_IF_HELD))
        for rank, (logit, other) in enumerate(zip(*(part.tolist() for part in best), strict=True)):
            if logit == -math.inf or (rival is not None and rank >= _LOOKED_AT):
                break
            if other == token or (other in ends and token in ends):
                continue
            piece = self.weights.pieces[other]
            if other in ends:
                spells = self.spelling.state(written) == "whole"
            else:
                spells = bool(piece and rank < _LOOKED_AT and self.spelling.state(written + piece))
            if spells:
                spellers[other] = logit
            if rival is None and (at is None or (self.held and self.held.rivals.counts(piece, at))):
                rival = other
        return rival

    def _penalised(self, row: Any, before: Sequence[int]) -> Any:
        if not self.penalty:
            return row
        seen, factor = torch.tensor(before[-self.penalty.window :]), self.penalty.factor
        return row.index_put((seen,), torch.minimum(row[seen] / factor, row[seen] * factor))

    def _logprobs(self, row: Any, open_row: Any, token: int) -> tuple[float, ...]:
        """Servers report them before or after the grammar, the temperature and the cut-offs."""
        rows = [row, open_row] if self.held or self.penalty else [row]
        if temperature := self.decoding.temperature:
            tempered = open_row / max(temperature, _COLDEST)
            rows += [tempered, _cut(tempered, token, self.decoding.top_k, self.decoding.top_p)]
        return tuple(float(own[token] - own.logsumexp(0)) for own in rows)

    def _draw(self, row: Any, token: int, rival: int) -> Draw:
        temperature = max(self.decoding.temperature or 0, _COLDEST)
        logs = (row / temperature).log_softmax(0).clamp(min=-1e4)
        chances = logs.exp()
        tail = float(chances[row <= row[token] + MOST_GAP].sum())
        entropy = -float((chances * logs).sum())
        variance = max(0.0, float((chances * logs * logs).sum()) - entropy**2)
        # What quantising may move a logit by must not count as surprise at a low temperature.
        excess = min(-float(logs[token]), -float(logs[token]) * temperature * 4) - entropy
        # Servers cut off unlikely tokens unasked, so only a near second is counted on.
        first, second = sorted((float(chances[token]), float(chances[rival])), reverse=True)
        is_near = second > first / 3 and first < min(0.7, self.decoding.top_p or 1)
        upset = second / (first + second) if is_near and not self.held else 0.0
        return Draw(tail, excess, variance, upset)


def _cut(row: Any, token: int, top_k: int | None, top_p: float | None) -> Any:
    if not top_k and not top_p:
        return row
    best = row.topk(min(len(row), top_k or 1000)).values
    chances = best.softmax(0)
    least = best[chances.cumsum(0) - chances < (top_p or 2)][-1]
    return row.masked_fill(row < min(least, row[token]), -math.inf)


def _shown(piece: bytes) -> str:
    return piece.decode("utf-8", "backslashreplace")
