"""The best path through alternatives, under a channel and a language model."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from ..errors import InputError
from ..models.steps import Steps
from ..text.marks import END

# Where a model gives 0, paths are still told apart by how often it does.
LEAST_LOGPROB = -99.0
# A cache model's states seldom merge, so their number needs a limit.
MOST_STATES = 1000


class Arc(NamedTuple):
    """One reading of the positions from `start` up to `end`. `score` is the channel's."""

    start: int
    end: int
    text: str
    tokens: tuple[str, ...]
    score: float


# The arcs that leave each position.
Lattice = Sequence[list[Arc]]


class Path(NamedTuple):
    """`confidences` has each arc's share of all the paths that were searched."""

    arcs: list[Arc]
    confidences: list[float]
    score: float


class _Node:
    """A state at a position. Each way into it has the best score by it, its source, arc and score.

    `total` is the log10 of the sum over all paths to it.
    """

    __slots__ = ("best", "total", "ways")

    def __init__(self, best: float, ways: "list[_Way]") -> None:
        self.best, self.ways, self.total = best, ways, best
        if len(ways) == 1:
            self.total = ways[0][1].total + ways[0][3]
        elif ways:
            totals = [source.total + score for _, source, _, score in ways]
            most = max(totals)
            self.total = most + math.log10(sum([10 ** (total - most) for total in totals]))


_Way = tuple[float, _Node, Arc, float]
# The ways into each state of one position.
_Arrivals = defaultdict[Hashable, list[_Way]]


def _score(way: _Way) -> float:
    return way[0]


class _Search:
    def __init__(self, lattice: Lattice, steps: Steps, bonus: float) -> None:
        size = len(lattice)
        self.leaving = [*lattice, [Arc(size, size + 1, "", (END,), -bonus)]]
        self.arrivals: defaultdict[int, _Arrivals] = defaultdict(lambda: defaultdict(list))
        tokens = [token for arcs in lattice for arc in arcs for token in arc.tokens]
        self._origin = steps.start(tokens)

    def survivors(self, position: int, beam: float) -> list[tuple[Hashable, _Node]]:
        """The states worth going on from, best first."""
        if not position:
            return [(self._origin, _Node(0.0, []))]
        arrivals = self.arrivals.pop(position).items()
        ranked = [(max(map(_score, ways)), state, ways) for state, ways in arrivals]
        ranked.sort(key=lambda entry: entry[0], reverse=True)
        if not math.isfinite(ranked[0][0]):
            raise InputError("The scores are too large to add up. Give log10 probabilities.")
        floor = ranked[0][0] - beam
        kept = ranked[:MOST_STATES]
        return [(state, _Node(best, ways)) for best, state, ways in kept if best >= floor]

    def path(self) -> Path:
        ways = [way for ways in self.arrivals[len(self.leaving)].values() for way in ways]
        goal = _Node(max(map(_score, ways)), ways)
        shares: dict[Arc, float] = defaultdict(float)
        # By position, each node's part of all the paths. Only those that lead to the goal have one.
        passing: dict[int, dict[_Node, float]] = defaultdict(lambda: defaultdict(float))
        passing[len(self.leaving)][goal] = 1.0
        for position in range(len(self.leaving), 0, -1):
            for node, whole in passing.pop(position, {}).items():
                for _, source, arc, score in node.ways:
                    share = whole * 10 ** (source.total + score - node.total)
                    passing[arc.start][source] += share
                    shares[arc] += share
        arcs, node = [], goal
        while node.ways:
            _, node, arc, _ = max(node.ways, key=_score)
            arcs.append(arc)
        arcs = arcs[:0:-1]
        return Path(arcs, [min(shares[arc], 1.0) for arc in arcs], goal.best)


def best_paths(
    steps: Steps, lattices: list[Lattice], weight: float, bonus: float, beam: float = math.inf
) -> list[Path]:
    """Viterbi search for the highest channel + weight * model + bonus * tokens.

    The lattices go in step, so that the model is asked in bulk. States more than `beam` behind
    the best are dropped.
    """
    searches = running = [_Search(lattice, steps, bonus) for lattice in lattices]
    least, position = 10**LEAST_LOGPROB, 0
    while running := [search for search in running if position < len(search.leaving)]:
        walks = [
            (state, arc.score, node, arc, search.arrivals[arc.end])
            for search in running
            for state, node in search.survivors(position, beam)
            for arc in search.leaving[position]
        ]
        depth = 0
        while walks:
            going = []
            for walk in walks:
                state, score, node, arc, arrivals = walk
                if len(arc.tokens) > depth:
                    going.append(walk)
                else:
                    arrivals[state].append((node.best + score, node, arc, score))
            taken = steps.take([(walk[0], walk[3].tokens[depth]) for walk in going])
            walks = [
                (state, score + (weight * math.log10(max(p, least)) + bonus), node, arc, arrivals)
                for (p, _, state), (_, score, node, arc, arrivals) in zip(taken, going, strict=True)
            ]
            depth += 1
        position += 1
    return [search.path() for search in searches]
