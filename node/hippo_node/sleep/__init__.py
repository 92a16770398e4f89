"""Sleep. `steps.py` lists its steps in order."""
