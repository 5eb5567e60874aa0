# Each key is an environment variable of every process. Pods read it only when they start.
apiVersion: v1
kind: ConfigMap
metadata:
  name: stemma
  namespace: stemma
data:
  STEMMA_PUBLIC_URL: https://stemma.example.com # kpt-set: ${public-url}
  STEMMA_HOST: 0.0.0.0
  STEMMA_PORT: '7480'
  STEMMA_WORKER_PORT: '7480'
  # For the Service to notice that a pod has turned unready.
  STEMMA_SHUTDOWN_DELAY_SECONDS: '10'
  # Together these stay below the memory limit, so that large work is refused and no pod is killed.
  STEMMA_THREADS: '2'
  STEMMA_THREAD_HEAP_MIB: '1280'
