resources:
  - ../../base
namePrefix: dev-
configMapGenerator:
  - name: web-settings
    behavior: merge
    literals:
      - LOG_LEVEL=debug
