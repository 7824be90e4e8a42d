"""Sequential tree-reweighted message passing (Kolmogorov, 2006)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

Edge = tuple[int, int, np.ndarray]  # two nodes, the lower first, and the cost of each pair of their labels


@dataclass(frozen=True)
class Solution:
    labels: list[int]
    energy: float
    bounds: list[float]  # after each round; no labelling has less energy


def energy_of(labels: Sequence[int], unary: np.ndarray, edges: Sequence[Edge]) -> float:
    return float(unary[np.arange(len(unary)), labels].sum() + sum(cost[labels[a], labels[b]] for a, b, cost in edges))


def minimise(unary: np.ndarray, edges: Sequence[Edge], rounds: int = 10, tolerance: float = 1e-6) -> Solution:
    """The best labelling found. It stops early when the bound proves it optimal."""
    count = len(unary)
    # For each node: (edge, neighbour, cost with this node's labels as rows)
    later: list[list[tuple[int, int, np.ndarray]]] = [[] for _ in range(count)]
    earlier: list[list[tuple[int, int, np.ndarray]]] = [[] for _ in range(count)]
    for index, (a, b, cost) in enumerate(edges):
        later[a].append((index, b, cost))
        earlier[b].append((index, a, cost.T))
    chains = [max(len(ahead), len(behind), 1) for ahead, behind in zip(later, earlier, strict=True)]
    # One message an edge is enough: a sweep needs the one that points against it, and turns it round.
    messages = np.zeros((len(edges), unary.shape[1]))

    def sweep(nodes: range, ahead: list[list[tuple[int, int, np.ndarray]]]) -> float:
        bound = 0.0
        for node in nodes:
            belief = unary[node] + sum(messages[edge] for edge, _, _ in later[node] + earlier[node])
            share = belief / chains[node]
            bound += (chains[node] - len(ahead[node])) * share.min()  # the chains that end here
            for edge, _, cost in ahead[node]:
                message = ((share - messages[edge])[:, None] + cost).min(0)
                bound += (least := message.min())
                messages[edge] = message - least
        return float(bound)

    best, least_energy, bounds = [0] * count, np.inf, []
    for _ in range(rounds):
        sweep(range(count), later)
        bounds.append(sweep(range(count - 1, -1, -1), earlier))
        labels: list[int] = []
        for node in range(count):
            settled = sum(cost[:, labels[neighbour]] for _, neighbour, cost in earlier[node])
            labels.append(int((unary[node] + settled + sum(messages[edge] for edge, _, _ in later[node])).argmin()))
        if (energy := energy_of(labels, unary, edges)) < least_energy:
            best, least_energy = labels, energy
        if least_energy - bounds[-1] < tolerance:
            break
    return Solution(best, least_energy, bounds)
