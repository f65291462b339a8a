"""Loading a snapshot into the current build, which an update may have changed."""
