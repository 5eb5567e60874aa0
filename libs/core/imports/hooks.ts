/** Helm's hooks. `helm template` prints them among the resources, and a rollout applies all that it gets. */
import { CONVERGE_MODE, type ConvergeMode } from '../cluster/manifests.js';
import { formatIdentity, ownIdentity } from '../package/marks.js';
import { annotationOf, describeResource, nameOf } from '../package/resource.js';
import { setString } from '../yaml/edit.js';
import { textAt, type MapNode } from '../yaml/node.js';

/** The events that are no part of an install or an upgrade. Helm 2 had a test for each outcome. */
const OTHER_EVENTS = /^(test(-success|-failure)?|(pre|post)-(delete|rollback))$/;
const MODE_LABEL = ['metadata', 'labels', CONVERGE_MODE];
const RUN_AGAIN: ConvergeMode = 'replace';

function eventsOf(root: MapNode): string[] {
  const events = annotationOf(root, 'helm.sh/hook')?.toLowerCase().split(',') ?? [];
  return events.flatMap((event) => event.trim() || []);
}

/** Tells whether the object runs once, so that Kubernetes refuses a change to what it runs. */
function isRun(root: MapNode): boolean {
  const { group, kind } = nameOf(root);
  return ['batch/Job', '/Pod'].includes(`${group}/${kind}`);
}

/** A Job or Pod that has no mode gets the one that runs it again whenever it changes. */
export function asRunAgain(root: MapNode): MapNode {
  const needsMode = isRun(root) && !textAt(root, ...MODE_LABEL);
  return needsMode ? setString(root, MODE_LABEL, RUN_AGAIN) : root;
}

export class Hooks {
  readonly notes: string[] = [];
  private readonly ordinary: ReadonlySet<string>;

  constructor(roots: readonly MapNode[]) {
    const ordinary = roots.filter((root) => eventsOf(root).length === 0);
    this.ordinary = new Set(ordinary.map((root) => formatIdentity(ownIdentity(root))));
  }

  /** Returns the resource as a package is to hold it, or nothing where it is left out. */
  imported(root: MapNode): MapNode | undefined {
    const events = eventsOf(root);
    if (events.length === 0) return root;
    const note = (outcome: string): undefined =>
      void this.notes.push(
        `${describeResource(root)} is a Helm hook (${events.join(', ')}), and ${outcome}.`,
      );
    if (events.every((event) => OTHER_EVENTS.test(event))) return note('is left out');
    // A chart may make an early copy of what its other hooks need.
    if (this.ordinary.has(formatIdentity(ownIdentity(root))))
      return note("gives way to the chart's resource of the same name");
    const marked = asRunAgain(root);
    if (marked !== root)
      note(`runs again whenever it changes: it has the label ${CONVERGE_MODE}=${RUN_AGAIN}`);
    return marked;
  }
}
