apiVersion: stemma.dev/v1
kind: PackagePolicy
metadata:
  name: policy
  annotations:
    config.kubernetes.io/local-config: 'true'
spec:
  functions:
    - name: set-namespace
      control: hard
    - name: apply-setters
      control: hard
  inputs:
    - key: image
      required: true
      description: The image that you built from the Dockerfile
    - key: public-url
      required: true
      pattern: '^https?://[^\s@?#]+$'
      description: The lasting address of the server, which goes into the Kptfile of every clone
    - key: secret
      required: true
      description: The Secret that holds DATABASE_URL, STEMMA_SECRET_KEY and STEMMA_ADMIN_TOKEN
