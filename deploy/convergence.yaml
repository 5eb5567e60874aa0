apiVersion: stemma.dev/v1
kind: Convergence
metadata:
  name: stemma
  annotations:
    config.kubernetes.io/local-config: 'true'
spec:
  checks:
    - rollout: { kind: Deployment }
      timeout: 15m
