"""Ways of reaching a person or a machine, behind the interface in `base`."""
