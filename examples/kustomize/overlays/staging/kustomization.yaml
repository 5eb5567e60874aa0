resources:
  - ../../base
namespace: staging
images:
  - name: registry.example.com/web
    newTag: 1.1.0-rc.1
secretGenerator:
  - name: sandbox
    literals:
      - ACCOUNT=example
patches:
  - target: { kind: Deployment }
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/envFrom/-
        value: { secretRef: { name: sandbox } }
