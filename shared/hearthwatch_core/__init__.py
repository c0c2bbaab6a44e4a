"""Settings, tables and the state changes that the services share."""
