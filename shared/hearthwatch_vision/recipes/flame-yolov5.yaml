# YOLOv5's head, trained with colour-segmented copies and a bootstrap.
name: flame-yolov5
network: {head: yolov5}
training:
  segmented_copies: {}
  bootstrap: true
  mosaic_share: 0.5
  hard_negative_boost: 0
  paste_share: 0
search:
  training.learning_rate: {low: 0.0003, high: 0.006, log: true}
  training.mosaic_share: {low: 0, high: 1}
