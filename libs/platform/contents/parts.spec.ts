import { describe, expect, it } from 'vitest';
import { randomFrom } from '../../../bench/support/random.js';
import { manyResources, noise, textMap } from '../../../test/support/large-files.js';
import { assemble, LARGE_BYTES, outlineOf, stretchesOf } from './parts.js';

const partsIn = (text) =>
  new Map(
    stretchesOf(Buffer.from(text)).flatMap(({ hash, bytes }) => (hash ? [[hash, bytes]] : [])),
  );

/** The bytes that a text takes where another is stored already. */
function costBeside(stored, text) {
  const known = partsIn(stored);
  const { bytes, parts } = outlineOf(stretchesOf(Buffer.from(text)), (hash) => known.has(hash));
  return bytes.length + (parts?.length ?? 0);
}

describe('the parts of a content', () => {
  it('give the same bytes back, whichever of them are stored', () => {
    const random = randomFrom(1);
    const starts = ['---', '- ', '  - ', 'a:', '  b:', '    c:', '      ', '', '\0', 'é', '\r'];
    for (let round = 0; round < 100; round++) {
      const lines = random.times(0, 2000, (_, at) => {
        const length = random.chance(0.002) ? 20_000 : random.below(80);
        return random.pick(starts) + String(at).repeat(length).slice(0, length);
      });
      // It is a view into a larger buffer, as a decoded upload may be.
      const content = Buffer.from(`...${lines.join('\n')}${random.pick(['', '\n'])}`).subarray(3);
      const parts = new Map([...partsIn(content)].filter(() => random.chance(0.8)));
      const outline = outlineOf(stretchesOf(content), (hash) => parts.has(hash));
      expect(Buffer.compare(assemble(outline, parts), content), `round ${round}`).toBe(0);
    }
  });

  it('are none in a small content, or in one long line', () => {
    expect(partsIn(manyResources('a', 20).slice(0, LARGE_BYTES - 1)).size).toBe(0);
    expect(partsIn('a'.repeat(100_000)).size).toBe(0);
  });

  it('make nothing while one is missing', () => {
    const text = manyResources('a', 100);
    const outline = outlineOf(stretchesOf(Buffer.from(text)), () => true);
    expect(assemble(outline, new Map([...partsIn(text)].slice(1)))).toBeUndefined();
  });

  it.each([
    ['many resources', manyResources('a', 1500)],
    ['many resources with CRLF', manyResources('a', 1500).replaceAll('\n', '\r\n')],
    ['one resource', textMap('a', 30_000)],
    ['plain text', noise('a', 30_000)],
  ])('stay the same around a new line in 2 MB of %s', (_, text) => {
    for (const share of [0, 0.3, 0.7]) {
      const at = text.indexOf('\n', text.length * share);
      const edited = `${text.slice(0, at)}\n    new${text.slice(at)}`;
      expect(costBeside(text, edited)).toBeLessThan(text.length / 20);
    }
  });

  it.each(['', '  '])('leave out the metadata of large items, indented by "%s"', (indent) => {
    const listIn = (namespace) => {
      const items = Array.from({ length: 20 }, (_, at) => {
        const item = textMap(`board-${at}`, 500, namespace).trimEnd();
        return `${indent}- ${item.replaceAll('\n', `\n${indent}  `)}\n`;
      });
      return `apiVersion: v1\nitems:\n${items.join('')}kind: List\n`;
    };
    expect(costBeside(listIn('shop'), listIn('site-1'))).toBeLessThan(listIn('shop').length / 50);
  });
});
