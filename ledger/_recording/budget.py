"""What calls may cost before they are sent, and what they did cost, against the user's caps."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ledger._analysis.resources import Price, cost_of
from ledger._model.bodies import JudgeResponse, Response
from ledger._model.problems import Problem
from ledger._model.values import encode
from ledger._recording.endpoints.endpoint import ChatRequest
from ledger._recording.endpoints.settings import output_cap
from ledger._scoring.attempts import Usage
from ledger._util.errors import LedgerError
from ledger._util.words import count, excerpt

# Low for most tokenisers, so that estimates come out high.
_BYTES_A_TOKEN = 3
# As much as a model writes in one reply when no cap holds it.
_UNCAPPED_OUTPUT = 131_072
# Some servers count a few closing tokens past the cap.
_PAST_THE_CAP = 8
# Sums of floats differ in their last digits.
_ROUNDING = 1 + 1e-9


@dataclass(frozen=True)
class Limits:
    """They hold for one command, and do not change which run it is."""

    concurrency: int
    max_calls: int | None
    max_cost: float | None
    prices: Mapping[str, Price]

    def check(self, models: Iterable[tuple[str, Mapping[str, Any]]]) -> None:
        """`models` are the names and settings of those that will be called."""
        caps = [cap for cap in (self.max_calls, self.max_cost) if cap is not None]
        if not 1 <= self.concurrency <= 256 or not all(cap >= 0 for cap in caps):
            raise LedgerError("bad-option", "Concurrency is 1 to 256, and a cap is 0 or more.")
        for name, settings in models if self.max_cost is not None else ():
            if name not in self.prices or not output_cap(settings):
                message = (
                    f"A cap on cost needs --prices with {excerpt(name)}, and its max_tokens set "
                    "to a whole number above 0."
                )
                raise LedgerError("bad-option", message)


def input_estimate(request: ChatRequest) -> int:
    sent = (request.messages, request.schema) if request.schema else request.messages
    return len(encode(sent)) // _BYTES_A_TOKEN + 1


def usage_of(reply: Response | JudgeResponse) -> Usage:
    parts = (reply.reasoning_tokens, reply.cached_tokens, reply.cache_write_tokens)
    is_batched = isinstance(reply, Response) and reply.batched
    counts = (reply.input_tokens, reply.output_tokens, reply.cost)
    return Usage(None, *counts, parts=(*parts, is_batched))


class Forecast:
    """The most that a call to one model can cost, as far as its calls have shown."""

    def __init__(
        self, price: Price | None, settings: Mapping[str, Any], earlier: Iterable[Usage]
    ) -> None:
        self.price, self._cap = price, output_cap(settings) or 0
        # The most by which a call passed the cost of a full reply, and the estimate of its input.
        self._overrun, self._more_input = 0.0, 0
        # Once a call of this command has surprised: the cost of a reply that no cap holds.
        self._uncapped = 0.0
        for usage in earlier if price else ():
            self._overrun = max(self._overrun, self._overrun_of(usage))

    def _overrun_of(self, usage: Usage) -> float:
        assert self.price
        given, made = usage.input_tokens or 0, usage.output_tokens or 0
        cost, allowed = cost_of(usage, self.price) or 0, self._cap + _PAST_THE_CAP
        if usage.input_tokens is None:
            return self.price.of(0, max(0, made - allowed))
        full = self.price.at_most(given, allowed) * _ROUNDING
        return max(cost - full, self.price.of(0, made - allowed), 0)

    def at_most(self, request: ChatRequest, *, batched: bool = False) -> float:
        if not self.price:
            return 0.0
        given = input_estimate(request)
        if self._more_input:
            given = given * _BYTES_A_TOKEN + 2 * self._more_input
        cost = self.price.at_most(given, self._cap) + 2 * self._overrun + self._uncapped
        return cost * self.price.batch_factor if batched else cost

    def learn(self, request: ChatRequest, usage: Usage) -> bool:
        """Whether the call was dearer than a cap and the earlier calls allowed for."""
        more = (usage.input_tokens or 0) - input_estimate(request)
        overrun = self._overrun_of(usage)
        is_surprise = overrun > 2 * self._overrun
        self._more_input, self._overrun = max(self._more_input, more), max(self._overrun, overrun)
        if is_surprise and self.price:
            # A cost that the server states may show a higher rate than the user's price.
            of_output = (usage.cost or 0) - self.price.at_most(usage.input_tokens or 0, 0)
            rate = max(self.price.of(0, 1), of_output / (usage.output_tokens or 1))
            self._uncapped = max(self._uncapped, rate * _UNCAPPED_OUTPUT)
        return is_surprise

    def as_charged(self, request: ChatRequest, response: Response) -> Usage:
        """With each count that the server left out taken at its worst."""
        usage = usage_of(response)
        if usage.input_tokens is None:
            usage.input_tokens = input_estimate(request) + self._more_input
        if usage.output_tokens is None:
            written = (
                len(encode((response.text, response.extra.get("reasoning")))) // _BYTES_A_TOKEN
            )
            total = response.extra.get("total_tokens")
            # A reply of twice the estimate for a full one shows that the cap did not hold.
            usage.output_tokens = max(
                written if written > 2 * self._cap + _PAST_THE_CAP else self._cap,
                total - usage.input_tokens if type(total) is int else 0,
            )
        return usage

    def of_all(
        self, requests: list[ChatRequest], *, batched: bool = False
    ) -> tuple[int, int | None, float | None]:
        """Roughly the input tokens of them all, and the most that could be generated and paid."""
        given = sum(map(input_estimate, requests))
        if not all(output_cap(request.settings) for request in requests):
            return given, None, None
        cost = sum(self.at_most(request, batched=batched) for request in requests)
        return given, self._cap * len(requests), cost if self.price else None


class Budget:
    """One command's calls and spending. A call under way counts at the most that it can cost."""

    def __init__(self, limits: Limits) -> None:
        self.limits, self.calls = limits, 0
        self._paid = self._set_aside = 0.0
        self._uncounted = 0
        self._surprise: str | None = None

    def cap_reached(self, cost: float) -> Problem | None:
        """Why a call that may cost so much cannot be sent now, if it cannot."""
        most_calls, most = self.limits.max_calls, self.limits.max_cost
        if most_calls is not None and self.calls >= most_calls:
            message = f"Stopped: the cap of {count(most_calls, 'call')} was reached."
            return Problem("call-cap", "unchecked", message)
        spent = self._paid + self._set_aside
        if most is None or spent + cost <= most * _ROUNDING:
            return None
        message = (
            f"Stopped: another call could cost {cost:.4g}, and {spent:.4g} of the cap of "
            f"{most:g} is taken."
        )
        return Problem("cost-cap", "unchecked", message)

    def set_aside(self, cost: float) -> None:
        self.calls += 1
        self._set_aside += cost

    def settle(
        self, forecast: Forecast, request: ChatRequest, response: Response, reserved: float
    ) -> None:
        if self.limits.max_cost is None:
            return
        usage = forecast.as_charged(request, response)
        cost = cost_of(usage, forecast.price) or 0.0
        if cost_of(usage_of(response), forecast.price) is None:
            cost = max(cost, reserved)
            self._uncounted += response.error is None and not response.extra.get("error")
        self._set_aside -= reserved
        self._paid += cost
        is_past = self._paid > self.limits.max_cost * _ROUNDING
        if (forecast.learn(request, usage) or (is_past and cost > reserved)) and not self._surprise:
            self._surprise = (
                f"A call cost {cost:.4g}, for {usage.input_tokens:,} input and "
                f"{usage.output_tokens:,} output tokens, where {reserved:.4g} was the estimate."
            )

    def warnings(self) -> list[Problem]:
        found = []
        if self._surprise:
            message = f"{self._surprise} In all, {self._paid:.4g} counts against the cap."
            advice = (
                "Check the prices, and whether reasoning is held to max_tokens. After such a call, "
                "another leaves only with room for a reply of any length, or in a new command."
            )
            found.append(Problem("over-estimate", "warning", message, advice=advice))
        if self._uncounted:
            message = (
                f"{count(self._uncounted, 'reply', 'replies')} came without token counts, so the "
                "cap took each for a full one. Hidden reasoning past max_tokens would go unseen."
            )
            found.append(Problem("uncounted-calls", "warning", message))
        return found
