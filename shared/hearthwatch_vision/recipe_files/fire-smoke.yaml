# The default detector. Every setting not named here has the default in recipes.py.
name: fire-smoke
training:
  excluded_sources: [homeobjects]  # AGPL-licensed: it may train no shipped weight.
