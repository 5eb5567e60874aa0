resources:
  - app.yaml
configMapGenerator:
  - name: web-settings
    literals:
      - LOG_LEVEL=info
      - TIMEOUT=30s
