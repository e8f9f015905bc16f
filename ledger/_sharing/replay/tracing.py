"""Follow a reply through the model, in the tokens that it was most likely written in.

Recorded tokens are taken as they are. Without them the text is tokenised again, and where the model
prefers another way to split it, or white space that a server strips, that way is followed too.
"""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from ledger._sharing.replay.exchange import CannotReplayError, Exchange, first_of
from ledger._sharing.replay.judge import MOST_GAP, Step, Trace, judge_reply, judge_sample, strain
from ledger._sharing.replay.schema import HeldReply, held_to
from ledger._sharing.replay.settings import Penalty
from ledger._sharing.replay.spelling import Spelling, spelling_of
from ledger._sharing.replay.steps import Scorer
from ledger._sharing.replay.weights import Weights
from ledger._util.arguments import Progress

_MOST_PASSES = 24
# So many of the replies that fit worst are tried under a penalty, before all of them are.
_PROBED = 4
# In logits. A way of writing the reply that is never further behind needs no other to be tried.
_GOOD_ENOUGH = 0.25
# llama.cpp lets a model put this before its JSON, and takes it off again.
_FENCE = "```json\n"


@dataclass(order=True)
class _Branch:
    # How far its tokens are behind the likeliest ones that give the same reply.
    cost: float
    minus_depth: int
    tokens: list[int] = field(compare=False)
    # Those of all its tokens but the last.
    steps: list[Step] = field(compare=False)


def traces_of_run(
    exchanges: Sequence[Exchange], weights: Weights, progress: Progress
) -> list[Trace | str]:
    """For each its trace, or why it has none. One run has one server, and so one penalty."""

    def traced(exchange: Exchange, penalty: Penalty | None) -> Trace | str:
        try:
            return trace_of(exchange, weights, penalty)
        except CannotReplayError as cause:
            return str(cause)

    best = []
    for exchange in exchanges:
        best.append(traced(exchange, None))
        progress("Replaying", len(best), len(exchanges))
    for penalty in weights.penalties:
        traces = [trace for trace in best if isinstance(trace, Trace)]
        departing = (judge_reply(trace).at is not None for trace in traces)
        if not any(departing) and judge_sample(traces).fit != "departs":
            break
        worst = sorted(range(len(best)), key=lambda at: -strain(best[at]))[:_PROBED]
        probed = {at: traced(exchanges[at], penalty) for at in sorted(worst)}
        if any(strain(probed[at]) < strain(best[at]) / 2 for at in worst):
            other = []
            for at, exchange in enumerate(exchanges):
                other.append(probed.get(at) or traced(exchange, penalty))
                progress(f"Trying a penalty of {penalty.factor:g}", at + 1, len(exchanges))
            best = min(best, other, key=lambda traces: sum(map(strain, traces)))
    return best


def trace_of(exchange: Exchange, weights: Weights, penalty: Penalty | None) -> Trace:
    prompt = weights.prompt_for(exchange)
    trace = _trace(exchange, weights, penalty, prompt, spelling_of(exchange))
    may_be_fenced = exchange.decoding.schema and not exchange.response.logprobs
    if may_be_fenced and any(step.gap > _GOOD_ENOUGH for step in trace.steps):
        fenced = _trace(exchange, weights, penalty, prompt, spelling_of(exchange, _FENCE))
        # One that fits in neither way is shown as it was recorded.
        if _badness(fenced.steps) < min(_badness(trace.steps), (-math.inf, math.inf)):
            return fenced
    return trace


def _trace(
    exchange: Exchange,
    weights: Weights,
    penalty: Penalty | None,
    prompt: list[int],
    spelling: Spelling,
) -> Trace:
    decoding, response, held = exchange.decoding, exchange.response, None
    if decoding.schema is not None:
        reply = spelling.text[spelling.start :].rstrip()
        held = held_to(decoding.schema, reply, weights, exchange.was_cut)
    search = _Search(Scorer(weights, spelling, decoding, held, penalty), prompt, exchange.was_cut)
    steps = search.best_steps()
    if not steps:
        raise CannotReplayError("it was cut off before its first token")
    opening = b"".join(weights.pieces[token] for token in prompt[-4:]).rstrip()
    thinks = opening.endswith(b"<think>") or "think" in (steps[0].rival or "")
    counted = response.input_tokens
    excuses = {
        exchange.excuse or "": exchange.excuse,
        f"its server counted {counted} tokens in the prompt and this template gives {len(prompt)}, "
        "so one of them has another template or tokenizer": counted and counted != len(prompt),
        "it does not follow its schema, as the grammar library reads that": decoding.schema
        and not held,
        "its reasoning seems to have been removed": thinks and not spelling.thought,
        "the chat template gives the date, which may have been another": weights.gives_the_date,
        "there are too many ways to split it into tokens": search.gave_up,
    }
    shortfalls = {
        exchange.shortfall or "": exchange.shortfall,
        "its recorded tokens spell another text": spelling.contradicted,
        "its schema leaves the model no choice of a value": held
        and _has_forced_value(held, spelling, steps),
    }
    may_be_cut = exchange.was_cut or not (response.finish_reason or decoding.cap)
    end_excuse = "it stops early, and not at a recorded limit of tokens" if may_be_cut else None
    reasons = first_of(excuses), end_excuse, first_of(shortfalls)
    factor = penalty.factor if penalty else None
    return Trace(steps, decoding.temperature, *reasons, factor, is_held=bool(held))


def _has_forced_value(held: HeldReply, spelling: Spelling, steps: list[Step]) -> bool:
    """Whether some value, or the whole, was written without a rival at any of its tokens."""
    ends = [step.offset for step in steps[1:]] + [len(spelling.text)]
    chosen = {
        at - spelling.start
        for step, end in zip(steps, ends, strict=True)
        if step.lead > -math.inf and step.offset >= spelling.start
        for at in range(step.offset, end)
    }
    # A value that a limit cut short may not have reached its choice.
    values = [own for own in held.rivals.lexemes if not own.is_key]
    values = values[:-1] if steps[-1].text is not None and len(values) > 1 else values
    return not chosen or any(chosen.isdisjoint(range(own.start, own.end)) for own in values)


class _Search:
    def __init__(self, scorer: Scorer, prompt: list[int], was_cut: bool) -> None:
        self._scorer, self._prompt, self._was_cut = scorer, prompt, was_cut
        self._weights, self._spelling = scorer.weights, scorer.spelling
        self._branches = [_Branch(0.0, 0, [], [])]
        self.gave_up = False

    def best_steps(self) -> list[Step]:
        tried: list[list[Step]] = []
        while self._branches and len(tried) < _MOST_PASSES:
            tried.append(steps := self._follow(heapq.heappop(self._branches)))
            if all(step.gap <= _GOOD_ENOUGH for step in steps):
                return steps
        self.gave_up = bool(self._branches) and self._branches[0].cost <= _GOOD_ENOUGH
        return min(tried, key=lambda steps: _badness(steps, len(self._spelling.text)))

    def _follow(self, branch: _Branch) -> list[Step]:
        pieces, first = self._weights.pieces, len(branch.steps)
        tokens, steps, cost = self._completed(branch.tokens), list(branch.steps), branch.cost
        written = b"".join(pieces[token] for token in tokens[:first])
        is_sampled, is_lost = bool(self._scorer.decoding.temperature), False
        rows = self._weights.logits(self._prompt + tokens[:-1], len(self._prompt) + first)
        for at, row in zip(range(first, len(tokens)), rows, strict=False):
            token, before = tokens[at], self._prompt + tokens[:at]
            step, spellers = self._scorer.step(row, token, written, before)
            is_fixed = step.recorded is not None or at < len(branch.tokens)
            if is_sampled and step.text is None and len(spellers) > 1:
                step = Step(step.offset, None)  # it may have gone on in white space or a stop
            elif not (is_sampled or is_fixed or is_lost):
                own, best = spellers[token], max(spellers.values())
                for other, logit in spellers.items():
                    behind = max(best, own + step.lead) - logit
                    if other != token and behind <= MOST_GAP and cost + best - logit <= MOST_GAP:
                        fork = _Branch(cost + best - logit, -at, [*tokens[:at], other], steps[:])
                        heapq.heappush(self._branches, fork)
                cost += best - own
            steps.append(step)
            is_lost |= step.gap > MOST_GAP
            written += pieces[token]
        return steps

    def _completed(self, start: list[int]) -> list[int]:
        """With the rest of the reply, and the token that ends it unless a limit or a stop did."""
        weights, spelling, tokens = self._weights, self._spelling, list(start)
        if tokens and tokens[-1] in weights.ends:
            return tokens
        written = b"".join(weights.pieces[token] for token in tokens)
        at = plain = spelling.offset(written)
        while at < len(spelling.text):
            piece = spelling.recorded.get(at, (b"", 0.0))[0]
            if piece and piece in weights.ids:
                tokens += [*weights.tokens_of(spelling.text[plain:at]), weights.ids[piece]]
                at = plain = at + len(piece)
            else:
                at += 1
        tokens += weights.tokens_of(spelling.text[plain:])
        state = spelling.state(b"".join(weights.pieces[token] for token in tokens))
        if state is None or any(token in weights.ends for token in tokens[:-1]):
            raise CannotReplayError("this tokenizer cannot spell it as one turn")
        cap = self._scorer.decoding.cap
        # Tokenising again may give a few tokens more or fewer than the server counted. A limit
        # that the reply runs past did not end it.
        least = cap and (cap * 0.95 - 1 if self._was_cut else cap)
        is_full = cap and least is not None and least <= len(tokens) <= cap * 1.05 + (cap > 8)
        has_ended = state == "stopped" or is_full or (tokens and tokens[-1] in weights.ends)
        return tokens if has_ended else [*tokens, weights.ends[0]]


def _badness(steps: list[Step], length: float = math.inf) -> tuple[float, float]:
    """The best way is the one that departs last, and then the one that is least behind."""
    departs = next((at for at, step in enumerate(steps) if step.gap > MOST_GAP), None)
    if departs is None:
        return -math.inf, sum(step.gap for step in steps)
    # White space after the end gets no further in the reply.
    return -min(steps[departs].offset, length), steps[departs].gap
