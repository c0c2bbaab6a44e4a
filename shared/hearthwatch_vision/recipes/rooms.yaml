# The detector behind `describe`. Its data comes from `hearthwatch label`.
name: rooms
network: {backbone: efficientnet_b0.ra_in1k, width: 96, input_pixels: 172032}
search:
  training.learning_rate: {low: 0.0003, high: 0.006, log: true}
  training.imitation: {low: 0, high: 8}
training:
  epochs: 50
  learning_rate: 0.003
  batch_size: 64
  crop: 384
  frozen_stride: 2
  mosaic_share: 0.5
  hard_negative_boost: 0
  teacher: vit_small_patch14_dinov2.lvd142m
  imitation: 4
  excluded_sources: [homeobjects]  # AGPL-licensed: it may train no shipped weight.
