"""Gets each model's answers, from a column, a file of predictions or the model itself."""
