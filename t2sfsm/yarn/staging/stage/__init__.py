"""The `Stage` actor, and the Yarn commands that control it."""
