"""Policies: YAML files of rules and options, checked in full before anything runs."""

from steadygate.policy.load import load_policy
from steadygate.policy.rules import Evidence, Limit, Policy, Rule, Waiver

__all__ = ["Evidence", "Limit", "Policy", "Rule", "Waiver", "load_policy"]
