"""Retrains recipes on repeated splits of the labelled rows."""
