"""Work in progress, kept so that one tool can resume what another began."""
