"""Optional models, each off until the home's settings name it. docs/services.md says what goes where."""
