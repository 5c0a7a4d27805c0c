"""Questions beside the verdict: how many rows, which recipe, and what would steady a score."""
