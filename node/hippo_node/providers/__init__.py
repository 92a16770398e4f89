"""Optional models, each off until the home's settings name it. docs/privacy.md says what goes where."""
