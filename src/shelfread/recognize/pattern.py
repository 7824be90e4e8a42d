"""Decodes a posterior under a regular expression."""

import functools
import itertools
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from shelfread.errors import ShelfreadError
from shelfread.recognize.alphabet import Alphabet
from shelfread.recognize.ctc import FLOOR

if TYPE_CHECKING:
    from greenery import Fsm

MAX_LENGTH, MAX_STATES = 500, 400
MAX_SECONDS = 2.0  # of CPU time, to build the automaton
TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?P<\w+>|.", re.DOTALL)


class Pattern:
    """A regular expression that a whole word should match."""

    def __init__(self, regex: str) -> None:
        self.regex = regex
        try:
            if len(regex) > MAX_LENGTH:
                raise ValueError(f"it is longer than {MAX_LENGTH} characters")
            re.compile(regex)
            self._automaton = automaton(regex)
        except (re.error, ValueError, OverflowError, RecursionError) as error:
            raise ShelfreadError(f"cannot use the pattern {regex[:80]!r}: {error}") from error
        self._tables: tuple[str, tuple[np.ndarray, np.ndarray]] = "", (np.zeros(0), np.zeros(0))

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return Pattern, (self.regex,)

    def matches(self, text: str) -> bool:
        return bool(self._automaton.accepts(text))

    def _transitions(self, alphabet: Alphabet) -> tuple[np.ndarray, np.ndarray]:
        """The next state for each state and class (-1 if none), and which states accept. State 0 is the start."""
        known, tables = self._tables
        if known != (characters := alphabet.characters):
            fsm = self._automaton
            states = [fsm.initial, *sorted(state for state in fsm.states - {fsm.initial} if fsm.islive(state))]
            number = {state: index for index, state in enumerate(states)}
            kinds = [next(kind for kind in fsm.alphabet if kind.accepts(c)) for c in characters]
            table = [[-1, *(number.get(fsm.map[state][kind], -1) for kind in kinds)] for state in states]
            tables = np.array(table), np.array([state in fsm.finals for state in states])
            self._tables = characters, tables
        return tables

    def decode(self, posterior: np.ndarray, alphabet: Alphabet) -> str | None:
        """The text of the likeliest path that matches, or None if no match fits in the posterior's steps."""
        table, accepting = self._transitions(alphabet)
        source, symbol = np.nonzero(table >= 0)
        target, states = table[source, symbol], np.arange(len(table))
        logs = np.log(posterior + FLOOR)
        # scores[t][q, c]: the best path that is in state q after t steps, with class c at its last step
        scores = [np.full(table.shape, -np.inf, np.float32)]
        scores[0][0, 0] = 0
        for step in logs:
            now = scores[-1].copy()  # a class may repeat
            top = now.argmax(1)
            best = now[states, top]
            now[states, top] = -np.inf
            second, now[states, top] = now.max(1), best
            now[:, 0] = best
            np.maximum.at(now, (target, symbol), np.where(top[source] == symbol, second[source], best[source]))
            scores.append(now + step)

        last = np.where(accepting[:, None], scores.pop(), -np.inf)
        if np.isinf(last.max()):
            return None
        state, current = divmod(int(last.argmax()), table.shape[1])
        label = []
        for before in reversed(scores):
            if not current:
                current = int(before[state].argmax())
                continue
            arrivals = np.where((table[:, current] == state)[:, None], before, -np.inf)
            arrivals[:, current] = -np.inf
            if arrivals.max() > before[state, current]:
                label.append(current)
                state, current = divmod(int(arrivals.argmax()), table.shape[1])
        return alphabet.text(label[::-1])


@functools.lru_cache(32)
def automaton(regex: str) -> Fsm:
    import greenery
    from greenery.parse import NoMatch

    try:
        with at_most(MAX_SECONDS):
            fsm = greenery.parse(in_greenery_syntax(regex)).to_fsm()
    except NoMatch:
        raise ValueError("flags, look-arounds, back-references and \\b are not supported") from None
    if len(fsm.states) > MAX_STATES:
        raise ValueError(f"it needs more than {MAX_STATES} states")
    return fsm


def in_greenery_syntax(regex: str) -> str:
    """greenery takes anchors for letters, and knows no named groups, lazy repeats or needless escapes."""
    tokens = TOKEN.findall(regex)
    tokens = tokens[tokens[:1] == ["^"] : len(tokens) - (tokens[-1:] == ["$"])]
    if "^" in tokens or "$" in tokens:
        raise ValueError("^ and $ may stand only at its ends; write \\$ for a dollar sign")

    def escaped(match: re.Match[str]) -> str:
        character = match[1] or "-"
        return match[0] if character.isalnum() else f"\\x{ord(character):02x}" if character.isascii() else character

    # A lazy repeat matches the same whole words as a greedy one.
    tokens = [
        token for before, token in itertools.pairwise(["", *tokens]) if token != "?" or before not in tuple("*+?}")
    ]
    regex = "".join("(" if token.startswith("(?P<") else token for token in tokens).replace("{,", "{0,")
    return re.sub(r"\\(.)|(?<=\[)-|(?<=\[\^)-|-(?=\])", escaped, regex)


@contextmanager
def at_most(seconds: float) -> Iterator[None]:
    """Ends this thread's work after so much CPU time. An automaton can explode, and greenery sets no limit."""
    deadline, calls, earlier = time.thread_time() + seconds, itertools.count(), sys.gettrace()

    def check(*_: object) -> None:
        if next(calls) % 256 == 0 and time.thread_time() > deadline:
            raise ValueError("its automaton is too large; use fewer or shorter repeats")

    sys.settrace(check)
    try:
        yield
    finally:
        sys.settrace(earlier)
