import { readFileSync } from 'node:fs';
import { SourceMap } from 'node:module';
import { transform } from 'esbuild';
import { expect, test } from 'vitest';
import { toIndexMap } from '../../cli/index-map.js';
import { sourcesOf } from '../../cli/source-stacks.js';

test("places in a bundle are mapped as Node's own reader maps them", async () => {
  const source = readFileSync(new URL('../../src/client/transport.ts', import.meta.url), 'utf8');
  const options = {
    loader: 'ts',
    sourcefile: 'a.ts',
    sourcemap: true,
    minify: true,
    lineLimit: 200,
  } as const;
  const { code, map } = await transform(source, options);
  const reference = new SourceMap(JSON.parse(map));
  const expected = new Map<string, string>();
  for (const [line, text] of code.split('\n').entries())
    for (let column = 0; column < text.length; column += 7) {
      const { generatedLine, originalLine, originalColumn } = reference.findEntry(line, column) as any;
      if (generatedLine === line)
        expected.set(`${line + 1}:${column + 1}`, `a.ts:${originalLine + 1}:${originalColumn + 1}`);
    }
  expect(expected.size).toBeGreaterThan(500);
  const index = toIndexMap(JSON.parse(map), 7);
  expect(index.sections.length).toBeGreaterThan(2);
  expect(sourcesOf(index, [...expected.keys()])).toEqual(expected);
  // Other tools read it too.
  const line = index.sections[2]!.offset.line;
  expect(new SourceMap(index as any).findEntry(line, 50)).toEqual(reference.findEntry(line, 50));
});
