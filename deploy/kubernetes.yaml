# The relay alone. Bring PostgreSQL, Redis, a bucket and an ingress, set the image, and create the secret:
#
#   kubectl create secret generic remora --from-literal RELAY_DATABASE_URL=… --from-literal RELAY_REDIS_URL=… \
#     --from-literal RELAY_R2_BUCKET=… --from-literal RELAY_R2_REGION=… \
#     --from-literal RELAY_PUBLIC_URL=… --from-literal RELAY_TRUSTED_PROXIES=…

apiVersion: apps/v1
kind: Deployment
metadata:
  name: remora
spec:
  selector:
    matchLabels: { app: remora }
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  template:
    metadata:
      labels: { app: remora }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9876" }
    spec:
      # Ten seconds of draining, ten for calls, and ten for commits.
      terminationGracePeriodSeconds: 35
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app: remora }
      containers:
        - name: relay
          image: remora:0.1.0
          envFrom:
            - secretRef: { name: remora }
          ports:
            - { name: http, containerPort: 9876 }
          startupProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: /health, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /ready, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
          resources:
            requests: { cpu: "1", memory: 1Gi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
---
apiVersion: v1
kind: Service
metadata:
  name: remora
spec:
  selector: { app: remora }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: remora
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: remora }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: remora
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: remora }
  minReplicas: 2
  # Each pod opens up to 10 connections, and PostgreSQL allows 100 unless it is told otherwise.
  maxReplicas: 8
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 60 }
  behavior:
    scaleDown:
      # Each pod that goes sends all its editors to reconnect.
      stabilizationWindowSeconds: 600
      policies:
        - { type: Pods, value: 1, periodSeconds: 120 }
