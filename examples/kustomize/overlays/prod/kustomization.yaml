resources:
  - ../../base
namespace: prod
namePrefix: prod-
labels:
  - pairs: { environment: prod }
    includeSelectors: true
replicas:
  - { name: web, count: 5 }
patches:
  - path: memory.yaml
