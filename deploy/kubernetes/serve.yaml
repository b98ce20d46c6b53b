apiVersion: apps/v1
kind: Deployment
metadata:
  name: geotag-serve
spec:
  replicas: 2
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: geotag-serve
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # they would appear as GEOTAG_* variables
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: *labels}
      initContainers:
        # Numba ignores a read-only cache, so the image's compiled kernels move to a volume.
        - name: copy-kernels
          image: geotag-stream
          command: [cp, -R, /var/cache/geotag/., /tmp/kernels]
          volumeMounts: &mounts [{name: tmp, mountPath: /tmp}]
          resources: &resources
            requests: {cpu: 250m, memory: 1Gi}
            limits: {cpu: "2", memory: 1536Mi}
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      containers:
        - name: serve
          image: geotag-stream
          args: [serve]
          envFrom:
            - configMapRef: {name: geotag}
            - secretRef: {name: geotag}
          env:
            - {name: NUMBA_CACHE_DIR, value: /tmp/kernels}
            # The names that clients call it by. Add your ingress's.
            - {name: GEOTAG_HTTP_ALLOW_HOSTS, value: geotag-serve}
          ports: [{name: http, containerPort: 8000}]
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 3
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          volumeMounts: *mounts
          resources: *resources
          securityContext: *confined
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 256Mi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: geotag-serve
spec:
  maxUnavailable: 1
  # No pod is ready while Redis or Kafka is down, and that must not block draining a node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: geotag-serve
---
apiVersion: v1
kind: Service
metadata:
  name: geotag-serve
spec:
  selector:
    app.kubernetes.io/name: geotag-serve
  ports: [{name: http, port: 80, targetPort: http}]
