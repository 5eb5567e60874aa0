import { describe, expect, it } from 'vitest';
import { frozenAt } from './freezes.js';
import { checkWindow } from './windows.js';

function window(from: string, until: string, timeZone: string | null = 'Europe/Berlin') {
  return { name: `from-${from}`, from, until, timeZone, reason: null };
}

type Window = ReturnType<typeof window>;

const frozen = (now: string, ...windows: Window[]) =>
  frozenAt('sites', { stop: null, windows }, new Date(`${now}Z`));

/** It gives the minute in UTC at which the freeze ends. */
function endAt(now: string, ...windows: Window[]) {
  const found = frozen(now, ...windows);
  return found ? (found.until?.slice(0, 16) ?? 'never') : 'open';
}

const weekend = window('Fri 16:00', 'Mon 08:00');

describe('a window', () => {
  it.each([
    ['2027-03-26T14:59', weekend, 'open'],
    ['2027-03-26T15:00', weekend, '2027-03-29T06:00'],
    ['2027-03-29T06:00', weekend, 'open'],
    ['2027-10-29T14:00', weekend, '2027-11-01T07:00'],
    // The clocks skip 02:30 on 28 March, and show it twice on 31 October.
    ['2027-03-28T00:00', window('22:00', '02:30'), '2027-03-28T01:30'],
    ['2027-03-28T01:00', window('02:30', '04:00'), '2027-03-28T02:00'],
    ['2027-10-31T00:45', window('22:00', '02:30'), '2027-10-31T01:30'],
    ['2027-10-31T00:30', window('02:30', '04:00'), '2027-10-31T03:00'],
    ['2027-06-04T22:00', window('saturday 0:00', 'Sun 24:00'), '2027-06-06T22:00'],
    ['2027-12-26T12:00', window('2027-12-24', '2027-12-26'), '2027-12-26T23:00'],
    ['2027-12-23T22:59', window('2027-12-24', '2027-12-26'), 'open'],
    [
      '2027-01-01T05:00',
      window('2027-01-01T10:00+05:30', '2027-01-01T12:00:00Z', null),
      '2027-01-01T12:00',
    ],
  ])('at %s UTC, %j ends at %s', (now, given, end) => {
    expect(endAt(now, given)).toBe(end);
  });

  it.each(['America/St_Johns', 'Australia/Lord_Howe', 'Pacific/Kiritimati', 'Pacific/Pago_Pago'])(
    "holds whenever %s's clocks show a time in it, all year",
    (timeZone) => {
      const clock = new Intl.DateTimeFormat('en-GB', {
        timeZone,
        weekday: 'short',
        hour: 'numeric',
      });
      const given = window('Fri 16:00', 'Mon 08:00', timeZone);
      const wrong = [];
      for (let now = Date.UTC(2027, 0); now < Date.UTC(2028, 0); now += 97 * 60_000) {
        const isInside = /Fri\D+(1[6-9]|2)|Sat|Sun|Mon\D+0[0-7]/.test(clock.format(now));
        const at = new Date(now).toISOString().slice(0, 16);
        if (isInside !== !!frozen(at, given)) wrong.push(at);
      }
      expect(wrong).toEqual([]);
    },
  );

  it('ends with the last of those that overlap or adjoin it', () => {
    const holiday = window('2027-03-29', '2027-03-29');
    const nights = window('22:00', '06:00', 'UTC');
    const morning = window('Tue 08:00', 'Tue 09:00');
    expect(frozen('2027-03-27T12:00', morning, nights, holiday, weekend)).toEqual({
      window: weekend.name,
      until: '2027-03-30T07:00:00.000Z',
      message: `sites is frozen by the window ${weekend.name}, and then by ${morning.name}, until 2027-03-30 09:00 Europe/Berlin.`,
    });
    expect(endAt('2027-03-27T12:00', weekend, window('Mon 08:00', 'Fri 16:00'))).toBe('never');
  });

  it.each([
    [window('Fry 16:00', 'Mon 08:00'), 'from', /a time of the week/],
    [window('22:00', '25:00'), 'until', /a time of the day/],
    [window('2027-02-30', '2027-03-04'), 'from', /a date/],
    [window('Fri 16:00', '08:00'), 'until', /written like/],
    [window('00:00', '24:00'), 'until', /must differ/],
    [window('2027-03-04', '2027-03-02'), 'until', /after/],
    [window('2026-03-01', '2026-03-02'), 'until', /has passed/],
    [window('2027-03-01', '2027-03-02', null), 'timeZone', /is needed/],
    [window('22:00', '06:00', 'Berlin'), 'timeZone', /IANA/],
  ])('is refused as %j', (given, field, message) => {
    expect(() => checkWindow(given, Date.UTC(2027, 0))).toThrow(
      expect.objectContaining({ field, message: expect.stringMatching(message) }),
    );
  });
});
