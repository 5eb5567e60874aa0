import { annotationOf, LOCAL_CONFIG, type Resource } from '../package/resource.js';
import { resultAbout, type FunctionInput, type FunctionOutput } from '../pipeline/function.js';
import { textAt } from '../yaml/node.js';

function isRemoved({ root }: Resource): boolean {
  return annotationOf(root, LOCAL_CONFIG)?.toLowerCase() === 'true';
}

export function removeLocalConfigResources({ resources }: FunctionInput): FunctionOutput {
  const removed = resources.filter(isRemoved);
  if (removed.length === 0) {
    return { results: [{ severity: 'warning', message: 'found no local config to remove' }] };
  }
  return {
    resources: resources.filter((resource) => !isRemoved(resource)),
    results: [
      { severity: 'info', message: `resources removed: ${removed.length}` },
      ...removed.map((each) =>
        resultAbout(each, 'info', `removed ${textAt(each.root, 'metadata', 'name')}`),
      ),
    ],
  };
}
