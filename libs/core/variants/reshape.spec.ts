import { expect, test } from 'vitest';
import { treeOf } from '../../../test/support/packages.js';
import { builtInFunctions } from '../functions/built-in.js';
import { engineTasks } from '../revision/engine.js';
import { withReshape } from './reshape.js';
import { NO_SHAPE, reshaped } from './shape.js';

test('a change that only removes the injectors is not passed over', async () => {
  const engine = engineTasks(builtInFunctions);
  const setting = { ancestors: [], definitions: [] };
  const injecting = { ...NO_SHAPE, injectors: [{ package: 'data/sites', name: 'north' }] };
  const plain = treeOf({
    Kptfile: 'apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: a\n',
  });
  const { files } = reshaped(plain, { from: NO_SHAPE, to: injecting }, setting);
  const first = await engine.write({ ...setting, files });
  expect([...first.files.keys()]).toContain('variant-injectors.yaml');

  const reshape = { from: injecting, to: NO_SHAPE };
  const last = await withReshape(engine, { ...setting, reshape }, first);
  expect([...last.files.keys()]).toEqual(['Kptfile']);
});
