apiVersion: v2
name: kubestow
description: A scheduler, autoscaler, rebalancer and webhook that share one exact model of pod placement
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
