# Needs KEDA. It reads the consumer group's lag from the brokers.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: cdc-stream
spec:
  scaleTargetRef: {name: cdc-stream}
  minReplicaCount: 1
  # Every worker applies the whole log, so further ones add little: see docs/operations.md.
  maxReplicaCount: 6
  triggers:
    - type: kafka
      metadata:
        # KEDA runs in a namespace of its own, so this name, and those that the brokers advertise,
        # must include Kafka's: SERVICE.NAMESPACE.svc.
        bootstrapServers: kafka.default.svc:9092
        consumerGroup: cdc-stream
        topic: docs
        lagThreshold: "20000"
        offsetResetPolicy: earliest
