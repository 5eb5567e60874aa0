# The inputs, which policy.yaml describes. After a change: stemma render
apiVersion: v1
kind: ConfigMap
metadata:
  name: kptfile.kpt.dev
  annotations:
    config.kubernetes.io/local-config: 'true'
data:
  name: stemma # the namespace
  image: registry.example.com/stemma:0.1.0
  public-url: https://stemma.example.com
  secret: stemma
