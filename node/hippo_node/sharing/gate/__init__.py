"""The privacy gate: the only way out of a project. `examine.py` decides, and the other files find private things."""
