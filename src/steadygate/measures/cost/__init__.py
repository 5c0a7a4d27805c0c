"""Cost: what the candidate takes to store and to run, as multiples of the baseline's."""

from __future__ import annotations

from typing import TYPE_CHECKING

from steadygate.measures.entry import (
    Need,
    amount,
)
from steadygate.measures.family import Family, Found

if TYPE_CHECKING:
    from steadygate.measures.context import Context


class Cost(Family):
    entries = (
        amount(
            "cost.size_ratio",
            "size ratio",
            "Compress or prune the model, or save both the same way.",
            "the candidate is {found.value} times the baseline's size (limit {found.limit})",
            Need("it needs two model files"),
        ),
        amount(
            "cost.latency_ratio",
            "latency ratio",
            "Make the model smaller, or its preprocessing cheaper.",
            "the candidate takes {found.value} times as long to predict (limit {found.limit})",
            Need("it needs two models, not their predictions"),
        ),
    )

    def measure(self, context: Context, so_far: Found) -> Found:
        from steadygate.measures.cost.ratios import measure_costs

        wanted = [request.measure for request in context.requests]
        return Found(measure_costs(context.inputs, wanted, context.whole.level))
