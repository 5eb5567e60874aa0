import fs from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { scratchFolder } from '../support/scratch.js';
import type { Web } from './world.js';

export function uploads({ server, visit }: Web): void {
  it("leaves a folder's ignored files and leftovers out of a new package, and says so", async () => {
    const { client } = server;
    await client.call('createRepository', { name: 'uploads' });
    const folder = scratchFolder();
    const files = {
      '.gitignore': '.env\n',
      'certs/.gitignore': '*.key\n',
      ...Object.fromEntries(
        [
          '.env',
          'certs/tls.key',
          '.DS_Store',
          '.idea/a.xml',
          'a.txt~',
          '.stemma-checkout.json',
          'a.txt',
        ].map((file) => [file, 'text']),
      ),
    };
    for (const [file, text] of Object.entries(files)) {
      fs.mkdirSync(path.dirname(path.join(folder, file)), { recursive: true });
      fs.writeFileSync(path.join(folder, file), text);
    }
    const admin = await visit();
    await admin.signIn(server.token, '/packages?repository=uploads');
    await admin.press('New package');
    await admin.fill('Name', 'app');
    await admin.page.getByLabel('Folder').setInputFiles(folder);
    await admin.sees('.DS_Store, .env, .idea/, a.txt~, certs/tls.key');
    await admin.press('Create');
    await admin.page.waitForURL(/\/files/);
    const [draft] = await client.all('listRevisions', { repository: 'uploads' });
    const stored = await client.call('getFiles', { id: draft!.id });
    expect(stored.files.map((file) => file.path).sort()).toEqual([
      '.gitignore',
      'Kptfile',
      'a.txt',
      'certs/.gitignore',
    ]);
  });
}
