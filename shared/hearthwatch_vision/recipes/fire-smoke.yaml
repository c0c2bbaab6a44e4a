# The default detector. Every setting not named here has its default.
name: fire-smoke
search:
  training.learning_rate: {low: 0.0003, high: 0.006, log: true}
  training.backbone_rate_share: {low: 0.05, high: 1.0, log: true}
  training.paste_share: {low: 0.0, high: 0.5}
training:
  teacher: vit_small_patch14_dinov2.lvd142m
  excluded_sources: [homeobjects]  # AGPL-licensed: it may train no shipped weight.
  loosely_boxed_sources: [pbl5]  # Lamps and windows are boxed along with the flames.
  # Pictures of pbl5 in which only lamps and windows are boxed as fire. Model-labelled.
  mislabelled_as_hazard: [
    "00ce78f368", "010fd2dfb9", "037530b254", "047d2c41c7", "05ca3acfb6", "061cf0910b",
    "075cd6ec34", "0bec979d24", "0df2285503", "1494e0e09e", "15898f9299", "186d4df19b",
    "22e4b60338", "250dba8179", "25c1133f37", "276bf1fe27", "2a912be654", "2c05538caf",
    "2e968f29ef", "3089644dad", "30c24ce673", "32a6e2a697", "348b2e584e", "36139532e2",
    "37686aa80d", "3c4399c125", "4a61530f0e", "4cea446772", "50c33f549c", "51b61d8d41",
    "5443c5eff0", "59e554e70c", "5bc4a17e80", "5d0f4d4340", "61d49b9ea5", "649638da6a",
    "65bcd3de94", "69b804d899", "6b52ad340a", "6f3250e3fb", "7ae16bb8b8", "7caf92ade7",
    "7d00a3eabd", "7ed6cc8a16", "7feb836df6", "7fee081044", "81a6569da2", "824ffe71b3",
    "82a93032c7", "864ee304ee", "86814ac47e", "8a9034578d", "8cb62fc9e0", "8d6c640ddf",
    "8d9e5d9ce6", "8e050b721d", "9e52e1c8a6", "a107109f49", "a750f1414d", "b0de0ef014",
    "b207c75c58", "b613765ce4", "b952014e36", "bb63d24872", "bd5597d1f3", "c09033a1d4",
    "c0afc30b52", "c4bb2f337b", "c5c8776674", "c6ea30c7f4", "cdb1194665", "d637408c1c",
    "d6a51d3cb1", "d6f9e80250", "d89bd59445", "dafc13ef96", "db9268fade", "e8b7d5bc55",
    "ea1fc8449c", "ecaef9e737", "f364e431ee", "f7dcd1094f", "f8dd5287e4", "fd6de66ffc",
    "fedf66e4b3"
  ]
