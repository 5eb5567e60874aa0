import { stringify } from 'yaml';

export function yamlFile(path: string, ...objects: object[]) {
  return {
    path,
    content: objects.map((each) => stringify(each, { compat: 'yaml-1.1' })).join('---\n'),
  };
}

export function binding(spec: object, more = {}) {
  const metadata = {
    name: 'database',
    annotations: { 'config.kubernetes.io/local-config': 'true' },
  };
  return yamlFile('binding.yaml', {
    apiVersion: 'stemma.dev/v1',
    kind: 'Binding',
    metadata,
    spec,
    ...more,
  });
}

/** Wires `data.port` of a ConfigMap into the port of `service()`. */
export function portSpec(source: object, from = {}, to = {}) {
  return {
    sources: [{ name: 'db', resource: { kind: 'ConfigMap', name: 'settings' }, ...source }],
    patches: [
      {
        from: { source: 'db', path: 'data.port', as: 'yaml', ...from },
        to: { select: { kind: 'Service', name: 'db' }, path: 'spec.ports[0].port', ...to },
      },
    ],
  };
}

export function service(port = 1, type = 'ClusterIP') {
  const spec = { type, ports: [{ name: 'sql', port }] };
  return yamlFile('service.yaml', {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: 'db' },
    spec,
  });
}

export function injectionPoint(name: string, need = 'required') {
  const metadata = { name, annotations: { 'kpt.dev/config-injection': need } };
  return yamlFile(`${name}.yaml`, {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata,
    data: { port: 'example' },
  });
}
