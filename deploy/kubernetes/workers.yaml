# Expects Kafka, Redis, an image built from deploy/Dockerfile, and this secret:
#   kubectl create secret generic cdc-stream --from-literal=CDC_TOKEN=… --from-literal=CDC_STATE=redis://…
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cdc-stream
spec:
  selector:
    matchLabels: {app: cdc-stream}
  template:
    metadata:
      labels: {app: cdc-stream}
    spec:
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      # A service called cdc-stream would otherwise add CDC_STREAM_… variables.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: cdc-stream:0.1.0
          args:
            - run
            - kafka://kafka.default.svc:9092/docs
            - --out=kafka://kafka.default.svc:9092/tags
          env:
            - {name: CDC_HTTP, value: "0.0.0.0:8080"}
            - {name: CDC_LOG_FORMAT, value: json}
          envFrom:
            - secretRef: {name: cdc-stream}
          ports:
            - {name: http, containerPort: 8080}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 3
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
---
apiVersion: v1
kind: Service
metadata:
  name: cdc-stream
spec:
  selector: {app: cdc-stream}
  ports:
    - {name: http, port: 8080, targetPort: http}
