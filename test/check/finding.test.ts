import { expect, test } from 'vitest';
import { lineOf } from '../../src/check/finding.js';

test.each([
  ['\n', '\\n'],
  ['\x1b', '\\u001b'],
  ['\x7f', '\\u007f'],
  ['\x9b', '\\u009b'],
])('a control character from a manifest is printed as an escape (%#)', (control, escape) => {
  expect(lineOf({ subject: 'Role a', message: `may get ${control}2J` })).toBe(`Role a: may get ${escape}2J`);
});
