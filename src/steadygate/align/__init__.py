"""Works out the task and its classes, and lines up the truth and both models' answers on them."""
