"""How far a home's set-up has come, and the heartbeat."""
