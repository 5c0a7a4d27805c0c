"""The records that the stages exchange and that users store: options, predictions, reports."""
