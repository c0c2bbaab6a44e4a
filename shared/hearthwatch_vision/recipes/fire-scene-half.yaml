# fire-scene with half of its backbones' weights pruned away.
name: fire-scene-half
extends: fire-scene
pruned_share: 0.5
training: {end_to_end: true, backbone_rate_share: 0.5, epochs: 20}
