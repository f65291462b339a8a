"""`Tween`, with its easing curves and the rules for which objects and values it accepts."""
