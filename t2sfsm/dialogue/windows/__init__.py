"""The actors that show text."""
