import { describe, expect, it } from 'vitest';
import { chooseVersion, isNewer, isVersionRange } from './versions.js';

const TAGS = `latest alpine 1 1.26 1.26.2 1.27 1.27.0 1.27.3 1.27.10 1.27.3-alpine 1.27.4-alpine
  1.27.9-alpine3.20 1.28.0-rc9 1.28.0-rc10 1.28rc1-alpine 2.0.0 20240101 1234abc 3a12345`.split(
  /\s+/,
);
const DAY = 86_400_000;

describe('choosing a version', () => {
  it.each([
    ['*', '2.0.0'],
    ['^1.26', '1.27.10'],
    ['1.26', '1.26.2'],
    ['v1.27.3', '1.27.3'],
    ['>=1.26, <1.27.4', '1.27.3'],
    ['1.26.0 - 1.27.0', '1.27.0'],
    ['1.x-alpine', '1.27.4-alpine'],
    ['*-alpine', '1.27.4-alpine'],
    ['>=1.27-alpine <1.27.4', '1.27.3-alpine'],
    ['^1.27.0-alpine3.20', '1.27.9-alpine3.20'],
    ['^1.0.0-0', '1.28.0-rc10'],
    ['1.x-0', '1.28.0-rc10'],
    ['1.28.0-rc9', '1.28.0-rc9'],
    ['^1.0.0-0-alpine', '1.28rc1-alpine'],
    ['^3', undefined],
  ])('takes for %s the tag %s', async (version, next) => {
    expect((await chooseVersion(TAGS, { version })).next).toBe(next);
  });

  it.each([
    ['v1.9.0 v1.10.0 v1.11.0-beta.1', '^1', 'v1.10.0'],
    ['9.6.24 16.4 16 17beta1', '*', '16.4'],
    ['7 12 9', '*', '12'],
    ['22.04 24.04 24.10', '24.x', '24.10'],
    ['1.2.3+build.5 1.2.2', '^1', '1.2.3+build.5'],
    ['7.2.4-debian-12-r9 7.2.4-debian-12-r10 7.2.5', '^7-debian-12', '7.2.4-debian-12-r10'],
  ])('reads %s', async (tags, version, next) => {
    expect((await chooseVersion(tags.split(' '), { version })).next).toBe(next);
  });

  it('takes pre-releases when asked, and tells of a newer version outside the range', async () => {
    expect(await chooseVersion(TAGS, { version: '^1', prereleases: true })).toEqual({
      next: '1.28.0-rc10',
      newestInRange: '1.28.0-rc10',
      newest: '2.0.0',
    });
  });

  it('moves backwards only when the range leaves the current version out', async () => {
    const next = async (version, current) =>
      (await chooseVersion(TAGS, { version }, { current })).next;
    expect(await next('^1', '1.27.3')).toBe('1.27.10');
    expect(await next('^1', '1.27.10')).toBeUndefined();
    expect(await next('^1', '1.27.11')).toBeUndefined();
    expect(await next('~1.26', '1.27.10')).toBe('1.26.2');
  });

  it('passes over what is too young or has no time, and asks for no more times than it needs', async () => {
    const ages = { '1.3.0': 1, '1.1.0': 4, '1.0.0': 9 };
    const asked: string[] = [];
    const releasedAt = (version) => {
      asked.push(version);
      return version in ages ? new Date(Date.now() - ages[version] * DAY) : undefined;
    };
    const rule = { version: '^1', minimumAgeMs: 3 * DAY };
    const choice = await chooseVersion([...Object.keys(ages), '1.2.0'], rule, { releasedAt });
    expect(choice).toMatchObject({ next: '1.1.0', newestInRange: '1.3.0' });
    expect(asked).toEqual(['1.3.0', '1.2.0', '1.1.0']);
  });

  it('knows a range from a moving tag', async () => {
    const others = ['latest', 'stable-alpine', '', '>=1-alpine <2-slim', '^^1'];
    expect(others.filter(isVersionRange)).toEqual([]);
    await expect(chooseVersion(TAGS, { version: 'latest' })).rejects.toThrow('not a semver range');
    expect([isNewer('v1.10', '1.9.9'), isNewer('latest', '1')]).toEqual([true, false]);
  });
});
