# Says what is burning: wildfire, building, vehicle or none.
name: fire-scene
data: {label: burning}
backbones:
  resnet: {type: timm, name: resnet50.a1_in1k}
  vgg: {type: timm, name: vgg16.tv_in1k}
  efficientnet: {type: timm, name: efficientnet_b3.ra2_in1k}
grid: 7
fusion: {type: attention}
head: {type: linear, dropout: 0.3}
training: {optimiser: adamax, learning_rate: 0.001, weight_decay: 0.0001, epochs: 10}
search:
  fusion.width: {low: 32, high: 128, step: 32}
  head.dropout: {low: 0, high: 0.7}
  training.learning_rate: {low: 0.0002, high: 0.01, log: true}
