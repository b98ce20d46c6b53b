apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: geotag-worker
spec:
  scaleTargetRef:
    name: geotag-worker
  minReplicaCount: 2
  maxReplicaCount: 12 # a worker beyond the number of partitions has nothing to do
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # Each change is a rebalance, and a new worker starts with cold caches.
        scaleDown:
          stabilizationWindowSeconds: 600
  triggers:
    - type: kafka
      name: annotate
      metadata:
        bootstrapServers: from-kustomization
        consumerGroup: geotag.annotate
        topic: geotag.photos
        lagThreshold: "5000"
        offsetResetPolicy: earliest
        # Lag that does not move is an outage, which more workers would not mend.
        excludePersistentLag: "true"
    - type: kafka
      name: statistics
      metadata:
        bootstrapServers: from-kustomization
        consumerGroup: geotag.statistics
        topic: geotag.indexed
        lagThreshold: "20000"
        offsetResetPolicy: earliest
        excludePersistentLag: "true"
