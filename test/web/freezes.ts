import { expect, it } from 'vitest';
import { podFiles } from './studio.js';
import { publisher, submit, type Web } from './world.js';

export function freezes({ server, visit }: Web): void {
  it('sets a window and a stop, passes one proposal, and publishes the other by lifting', async () => {
    const name = 'icebox';
    await server.client.call('createRepository', { name });
    const user = await visit();
    await user.signIn(server.token, `/admin/repositories/${name}`);
    await user.press('New window');
    await user.fill('Name', 'holidays');
    await user.fill('From', '2999-12-20');
    await user.fill('Until', 'Mon 08:00');
    user.expectRefusal(400);
    await submit(user, 'Save');
    await user.sees(/must be written like/i);
    await user.fill('Until', '2999-12-31');
    await submit(user, 'Save');
    await user.sees('2999-12-20 to 2999-12-31');
    await user.press('Freeze now');
    await user.fill('Reason', 'Incident 42');
    await submit(user, 'Freeze');
    await user.sees('is frozen until an admin lifts the stop');
    await user.checkAccessibility();

    const fix = await publisher(server)(`${name}/fix`, { files: podFiles() });
    const other = await publisher(server)(`${name}/other`, { files: podFiles() });
    await user.open(`/revisions/${fix.id}`);
    await user.sees('It is published by itself when the freeze ends.');
    await user.press('Pass the freeze');
    await user.fill('Reason', 'Ends the incident');
    await submit(user, 'Pass the freeze');
    await user.sees(`Published ${name}/fix@v1`);

    await user.open(`/revisions/${other.id}`);
    await user.follow('See the freezes');
    await user.sees('1 approved proposal waits');
    await user.press('Lift the stop');
    await submit(user, 'Lift');
    const read = () => server.client.call('getRevision', { id: other.id });
    await expect.poll(read, { timeout: 60_000 }).toMatchObject({ lifecycle: 'Published' });
  });
}
