"""Every table, migration and SQL statement of a project store. `transaction.py` lists what can be read and written."""
