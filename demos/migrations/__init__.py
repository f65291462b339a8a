"""What the demos need only to open the saves of their earlier releases. Do not copy it."""
