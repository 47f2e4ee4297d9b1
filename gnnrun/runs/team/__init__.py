"""One run on several processes. The leader executes it as ever, and has the others share its steps and its scoring."""
