"""The back end that asks a server for its texts: many at once, and again if they are lost."""

from __future__ import annotations

import math
import queue
import re
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from lexcount.errors import InputError, LexcountError, UsageError, keyword
from lexcount.generation.server.client import Client, Crowded, Failed, Refused, Unavailable
from lexcount.generation.server.dialect import Answer, Dialect, sent_seed
from lexcount.generation.server.discovery import discover
from lexcount.generation.sweep.backend import Backend, Keep, Plan, Say, Start
from lexcount.generation.sweep.drafts import Drafts
from lexcount.generation.sweep.manifest import same_served_model
from lexcount.generation.sweep.pace import Pace
from lexcount.generation.sweep.protocol import TextKey, whole_number
from lexcount.generation.sweep.store import GeneratedText
from lexcount.parallel import start_thread
from lexcount.prose import counted

_PATIENCE = 300  # seconds; a large model takes minutes to load
_MOST_CONCURRENCY = 512  # each request has a thread and a socket
_MOST_FAILURES = 8  # of one text
_FIRST_PAUSE, _LONGEST_PAUSE, _TICK = 0.1, 4.0, 0.25  # seconds
# For each token that it streams, llama-server wakes the thread of every request. With many slots
# that slows it, so texts that are soon whole are not streamed.
_MOST_CHEAP_STREAMS, _LONGEST_UNSTREAMED = 8, 2048  # texts at once; tokens
_LONG_SILENCE = 30  # seconds; a proxy may take a connection that is silent for longer to be dead


class _Abandoned(Exception):
    """The sweep has stopped, so nobody wants this text."""


@dataclass(eq=False)
class _Attempt:
    """Its thread writes `tokens` and `outcome`. All else happens in the thread of the sweep."""

    key: TextKey
    began: float
    streamed: bool
    tokens: int = 0
    paced: int = 0  # how many of them the pace has counted
    outcome: Answer | Exception | None = None


@contextmanager
def _understood(client: Client) -> Iterator[None]:
    """A server's JSON may have any shape."""
    try:
        yield
    except LexcountError:
        raise
    except (KeyError, TypeError, AttributeError, ValueError, OverflowError) as error:
        problem = client.quote(repr(error))
        raise InputError(f"{client.root} gave an answer of an unknown form: {problem}") from None


class ServerBackend(Backend):
    keeps_drafts = False  # a stream does not give every id, so a text cannot go on from its middle

    def __init__(
        self, url: str, name: str | None, concurrency: int | None, patience: float | None, say: Say
    ):
        patience = _PATIENCE if patience is None else patience
        if not isinstance(patience, int | float) or not 0 < float(patience) <= 1e6:
            raise UsageError(f"{keyword('patience')} must be above 0 and at most a million seconds")
        if concurrency is not None:
            concurrency = whole_number("concurrency", concurrency, most=_MOST_CONCURRENCY)
        self._patience, self._say = float(patience), say
        self._client = client = Client(url, self._patience)
        if client.key_is_exposed:
            say("The key travels unencrypted, since the URL begins with http://.")
        self._dialect = dialect = self._first_contact(name)
        self._concurrency = concurrency or min(dialect.concurrency, _MOST_CONCURRENCY)
        self.vocabulary, self.takes_ids = dialect.vocabulary, dialect.takes_ids
        self.device = f"server at {client.root}"

    def _first_contact(self, name: str | None) -> Dialect:
        """A server that is loading gets time. Where none answers, the URL is most likely wrong."""
        deadline, pause = time.monotonic() + self._patience, _FIRST_PAUSE
        while True:
            try:
                with _understood(self._client):
                    return discover(self._client, name)
            except Unavailable as error:
                wait = max(pause, error.retry_after)
                if (
                    isinstance(error, Failed)
                    or not error.status
                    or time.monotonic() + wait > deadline
                ):
                    raise
                if pause == _FIRST_PAUSE:
                    self._say(self._waiting(error))
                time.sleep(wait)
                pause = min(2 * pause, _LONGEST_PAUSE)

    def _waiting(self, error: Exception) -> str:
        return f"Trying again for up to {self._patience:g} seconds, as {error}"

    def describe_model(self) -> dict[str, Any]:
        return self._dialect.describe_model()

    def accept(self, plan: Plan) -> None:
        self._plan, self._notes = plan, self._dialect.check(plan)

    def begin(self, n_texts: int) -> Start:
        for note in self._notes:
            self._say(note)
        if self._dialect.may_skip_streams and self._plan.protocol.length <= _LONGEST_UNSTREAMED:
            self._dialect.streams = self._concurrency <= _MOST_CHEAP_STREAMS
        at_once = counted(min(n_texts, self._concurrency), "text")
        return Start(f"{at_once} at a time. A server's texts are not reproducible", math.inf)

    def describe_run(self) -> dict[str, Any]:
        return {
            "reproducible": False,
            "concurrency": self._concurrency,
            "request": self._dialect.settings(self._plan.cells[0], self._plan.protocol),
            "unverified": list(self.unverified),
        }

    def write(
        self,
        keys: Sequence[TextKey],
        drafts: Drafts,
        keep: Keep,
        pace: Pace,
        tick: Callable[[], None],
    ) -> None:
        if self._plan.prompts[0].content is None:
            with _understood(self._client):
                self._dialect.prepare(map(self._plan.seed, keys))
        if not self._dialect.streams:
            pace.advance(0, 1)  # the first tokens come all at once, so the clock starts here
        waiting, running = deque(keys), set[_Attempt]()
        finished, stop = queue.SimpleQueue[_Attempt](), threading.Event()
        failures, whole = Counter[TextKey](), list[GeneratedText]()
        heard = ticked = time.monotonic()  # when a token last came; when `tick` was last called
        pause = paused_at = resume_at = 0.0  # there is a pause only while the server is failing

        def attempt_text(attempt: _Attempt) -> None:
            try:
                attempt.outcome = self._ask(attempt, stop)
            except Exception as error:
                attempt.outcome = error
            finished.put(attempt)

        try:
            while waiting or running:
                now = time.monotonic()
                while waiting and len(running) < self._concurrency and now >= resume_at:
                    running.add(attempt := _Attempt(waiting.popleft(), now, self._dialect.streams))
                    start_thread(attempt_text, attempt)
                # Only now, so that no slot of the server waits for the disk.
                if whole:
                    batch, whole = whole, []
                    keep(batch)
                ended = _drain(finished, _TICK if now >= resume_at else min(_TICK, resume_at - now))
                now, fatal = time.monotonic(), None
                for attempt in running:
                    if (tokens := attempt.tokens) > attempt.paced:
                        pace.advance(tokens - attempt.paced, tokens)
                        attempt.paced, heard = tokens, now
                for attempt in ended:
                    running.remove(attempt)
                    key, outcome = attempt.key, attempt.outcome
                    if isinstance(outcome, Answer):
                        whole.append(self._text(key, outcome))
                        pace.leave_out(attempt.paced, self._plan.protocol.length)
                        heard, pause = now, pause if attempt.began < paused_at else 0.0
                        continue
                    if not isinstance(outcome, Unavailable):
                        fatal = fatal or outcome
                        continue
                    silence = min(_LONG_SILENCE, self._patience)
                    if not attempt.streamed and now - attempt.began >= silence:
                        self._dialect.streams, heard = True, now
                    pace.take_back(attempt.paced)
                    waiting.appendleft(key)
                    failures[key] += isinstance(outcome, Failed) or attempt.tokens > 0
                    if attempt.began >= paused_at:  # texts that fail together make one pause
                        if isinstance(outcome, Crowded) and self._concurrency > 1:
                            self._make_room()
                        elif not pause:
                            self._say(self._waiting(outcome))
                        pause, paused_at = min(max(2 * pause, _FIRST_PAUSE), _LONGEST_PAUSE), now
                    resume_at = max(resume_at, paused_at + pause, now + outcome.retry_after)
                    if failures[key] == _MOST_FAILURES:
                        fatal = _gave_up(f"one text failed {_MOST_FAILURES} times", outcome)
                    elif now + outcome.retry_after - heard >= self._patience:
                        limit = keyword("patience", round(self._patience, 3))
                        fatal = _gave_up(f"the wait went past {limit}", outcome)
                if fatal:
                    raise fatal
                if now >= ticked + _TICK:
                    ticked = now
                    tick()
        finally:
            stop.set()
            if whole:
                keep(whole)
        tick()

    def _make_room(self) -> None:
        """llama-server's slots may share one context, and its /props does not say so."""
        context = self._dialect.context if self.takes_ids else None
        fitting = (context or 0) // self._plan.n_tokens
        self._concurrency = max(1, min(fitting, self._concurrency - 1))
        at_once = counted(self._concurrency, "text")
        self._say(f"The server has no room for so many texts at once; going on with {at_once}.")

    def _ask(self, attempt: _Attempt, stop: threading.Event) -> Answer:
        plan, key, client = self._plan, attempt.key, self._client
        length, prompt = plan.protocol.length, plan.prompts[key.prompt_index]

        def advance(tokens: int) -> None:
            if stop.is_set():
                raise _Abandoned
            attempt.tokens = min(tokens, length)

        with _understood(client):
            self._check_model()
            try:
                answer = self._dialect.complete(
                    prompt, key.sampling, plan.protocol, plan.seed(key), advance
                )
            except Refused as refusal:
                raise InputError(
                    f"for {prompt}, {refusal}" if prompt.content else str(refusal)
                ) from None
        # Where the server gives no count, each piece of its stream is taken for a token.
        uncounted = attempt.tokens if answer.ended else length
        short = (tokens := uncounted if answer.tokens is None else answer.tokens) < length
        if short and answer.ended and not plan.protocol.allow_end:
            raise InputError(
                f"{client.root} ended a text early, though it was told to ban end tokens; to take "
                f"such texts, sweep into a new folder with {keyword('allow_end')}"
            )
        if short and not answer.ended:
            raise InputError(
                f"{client.root} cut a text off after {tokens:,} of {length:,} tokens; raise its "
                f"limit or context, or sweep into a new folder with a lower {keyword('length')}"
            )
        advance(tokens)
        return answer

    def _check_model(self) -> None:
        """Before each text: a server may restart between two requests, so that neither fails."""
        was = self.describe_model()
        try:
            same = same_served_model(
                was, discover(self._client, self._dialect.name).describe_model()
            )
        except UsageError:
            same = False
        if not same:
            raise InputError(
                f"{self._client.root} no longer has the model {self._client.quote(was['file'])}; "
                "serve it again, and the same command resumes the sweep"
            )

    def _text(self, key: TextKey, answer: Answer) -> GeneratedText:
        self.unverified = self._dialect.unverified
        further = self._plan.prompts[key.prompt_index].as_given()
        # JSON can spell half of a surrogate pair, which is no character.
        prompt, data = (
            re.sub("[\ud800-\udfff]", "\ufffd", str(text)).encode()
            for text in (answer.prompt, answer.text)
        )
        seed, facts = sent_seed(self._plan.seed(key)), {"tokens": answer.tokens, "replaced": True}
        return GeneratedText(
            key, seed, answer.prompt_ids, prompt, answer.ids, data, {}, further | facts
        )


def _drain(finished: queue.SimpleQueue[_Attempt], timeout: float) -> list[_Attempt]:
    """All that have finished, after waiting a while for the first."""
    try:
        ended = [finished.get(timeout=timeout)]
    except queue.Empty:
        return []
    return ended + [finished.get() for _ in range(finished.qsize())]


def _gave_up(reason: str, last: Exception) -> InputError:
    return InputError(
        f"{reason}: {last}. Whole texts are kept, and the same command resumes the sweep"
    )
