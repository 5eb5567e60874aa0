import { expect, it } from 'vitest';
import type { TestProvider } from '../support/oidc.js';
import type { Web } from './world.js';

export function singleSignOn({ server, visit }: Web, provider: TestProvider): void {
  it('signs in with a code and PKCE, comes back to the link, and renews a refused token', async () => {
    provider.redirectUri = `${server.url}/sign-in/callback`;
    provider.rotateKey();
    const user = await visit();
    await user.open('/revisions?show=Draft');
    await user.press('Continue with single sign-on');
    await user.sees('oidc:visitor');
    expect(user.page.url()).toBe(`${server.url}/revisions?show=Draft`);

    await user.page.evaluate(`{
      const kept = JSON.parse(localStorage['stemma.session']);
      localStorage['stemma.session'] = JSON.stringify({ ...kept, token: 'expired' });
    }`);
    // Both `whoami` and the watch start with it.
    user.expectRefusal(401);
    user.expectRefusal(401);
    await user.open('/');
    await user.sees("You can't see any repository yet");
  });
}
