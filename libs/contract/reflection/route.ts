import type { Endpoint, HttpMethod } from '../operation.js';

export const API_ROOT = '/api/v1';

export interface Route {
  readonly method: HttpMethod;
  /** Below `API_ROOT`, with a `:name` for each parameter. */
  readonly path: string;
  readonly parameters: readonly string[];
  /** Where the input's other fields travel. */
  readonly rest: 'query' | 'body';
}

const PARAMETER = /:(\w+)/g;

export function routeOf({ http }: Endpoint): Route {
  const [method, path] = http.split(' ') as [HttpMethod, string];
  return {
    method,
    path,
    parameters: (path.match(PARAMETER) ?? []).map((parameter) => parameter.slice(1)),
    rest: method === 'GET' || method === 'DELETE' ? 'query' : 'body',
  };
}

export function fillPath({ path }: Route, text: (parameter: string) => string): string {
  return path.replace(PARAMETER, (_match, parameter: string) => text(parameter));
}
