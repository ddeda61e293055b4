import { expect, test } from 'vitest';
import { errorsIn } from './compile.js';
import { pages, read } from './pages.js';

const block = (code: string, info = '') => `\`\`\`ts${info}\n${code}\n\`\`\`\n`;
// It goes through the same program as the docs, to show that an error in either sort of block is found.
const broken =
  block("import { z } from 'cdk8s-operator-kit';\nconst port = z.int().parse(80);") +
  block('port.toUpperCase();') +
  block('export const copy = port;', ' file=copy.ts');

test('every TypeScript block compiles', { timeout: 300_000 }, () => {
  const texts = Object.fromEntries(pages.map((page) => [page, read(page)]));
  expect(errorsIn({ ...texts, 'broken.md': broken })).toEqual([
    "broken.md:6: Property 'toUpperCase' does not exist on type 'number'.",
    "broken.md:9: Cannot find name 'port'.",
  ]);
});
