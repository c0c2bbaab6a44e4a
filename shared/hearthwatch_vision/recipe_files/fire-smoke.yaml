# The default detector. Every setting not named here has the default in recipes.py.
name: fire-smoke
training:
  teacher: vit_small_patch14_dinov2.lvd142m
  excluded_sources: [homeobjects]  # AGPL-licensed: it may train no shipped weight.
