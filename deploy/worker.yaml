apiVersion: apps/v1
kind: Deployment
metadata:
  name: stemma-worker
  namespace: stemma
  labels:
    app.kubernetes.io/name: stemma
    app.kubernetes.io/component: worker
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: stemma
      app.kubernetes.io/component: worker
  template:
    metadata:
      labels:
        app.kubernetes.io/name: stemma
        app.kubernetes.io/component: worker
    spec:
      automountServiceAccountToken: false
      # Else a Service named stemma would set STEMMA_PORT to tcp://…
      enableServiceLinks: false
      # The shutdown delay, and the 40 seconds that running work may take.
      terminationGracePeriodSeconds: 55
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: stemma
              app.kubernetes.io/component: worker
      containers:
        - name: worker
          image: registry.example.com/stemma:0.1.0 # kpt-set: ${image}
          args: [worker]
          envFrom:
            - configMapRef:
                name: stemma
          env:
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef:
                  name: stemma # kpt-set: ${secret}
                  key: DATABASE_URL
            - name: STEMMA_SECRET_KEY
              valueFrom:
                secretKeyRef:
                  name: stemma # kpt-set: ${secret}
                  key: STEMMA_SECRET_KEY
          ports:
            - name: http
              containerPort: 7480
          # A process listens only once the migrations are done.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 4
          resources:
            requests: { cpu: 500m, memory: 512Mi }
            limits: { memory: 4Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: tmp
          emptyDir: {}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: stemma-worker
  namespace: stemma
spec:
  maxUnavailable: 1
  # While the database is away no pod is ready, which must not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: stemma
      app.kubernetes.io/component: worker
