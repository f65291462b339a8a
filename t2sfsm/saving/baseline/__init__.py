"""The baseline: what start-up created, against which saves identify objects and detect changes."""
