// Inputs that are small, but large once parsed. Each is handled, or refused with its limit, in a capped process.
import { execFile } from 'node:child_process';
import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test, vi } from 'vitest';
import { serveRepository } from '../git-sync/git-server.js';
import { head } from '../apply/spellings.js';
import { folderOf } from '../apply/support.js';
import { needProgram } from '../support/needs.js';
import { reviews } from './webhook-site.js';

// Filling a heap takes long on a busy machine.
vi.setConfig({ testTimeout: 600_000 });

type Cases = Record<string, [input: string | object, outcome: string]>;

async function expectOutcomes(reader: string, cases: Cases) {
  const names = Object.keys(cases);
  const folder = folderOf(Object.fromEntries(names.map((name) => [name, cases[name]![0]])));
  const program = fileURLToPath(new URL('reader.ts', import.meta.url));
  const files = names.map((name) => join(folder, name));
  const args = ['--max-old-space-size=256', '--import=tsx', program, reader, ...files];
  const { stdout } = await promisify(execFile)(process.execPath, args, {
    timeout: 590_000,
    killSignal: 'SIGKILL',
  });
  const results = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(Object.fromEntries(names.map((name, index) => [name, results[index].outcome]))).toEqual(
    Object.fromEntries(names.map((name) => [name, expect.stringContaining(cases[name]![1])])),
  );
  // Buffers are not on the heap.
  expect(results.at(-1).peakMiB).toBeLessThan(512);
}

const times = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, index) => make(index));
const tooDeep = 'nested more than 200 deep';
/** Values for a key at the top of a file. */
const yamlValues: Record<string, [string, string]> = {
  flow: ['['.repeat(2000), tooDeep],
  'flow again': ['['.repeat(2000) + ']'.repeat(2000), tooDeep],
  pairs: ['[a: '.repeat(150) + ']'.repeat(150), tooDeep],
  lists: [`\n${'- '.repeat(5000)}a`, tooDeep],
  keys: [`\n ${'? '.repeat(5000)}a`, tooDeep],
  maps: [times(400, (depth) => `\n${' '.repeat(depth + 1)}a:`).join(''), tooDeep],
  'deep aliases': [`[&a0 [], ${times(300, (at) => `&a${at + 1} [*a${at}]`)}]`, tooDeep],
  'wide aliases': [
    `[&a0 [], ${times(30, (at) => `&a${at + 1} [*a${at}, *a${at}]`)}]`,
    'aliases expand to more',
  ],
  'long aliases': [`[&a ${'x'.repeat(50_000)}, ${'*a, '.repeat(1000)}]`, 'aliases expand to more'],
};
const asYaml = (wrap: (value: string) => string | object, name = (key: string) => key): Cases =>
  Object.fromEntries(
    Object.entries(yamlValues).map(([key, [value, outcome]]) => [name(key), [wrap(value), outcome]]),
  );

test('manifests', async () => {
  const item = (index: number) =>
    `- apiVersion: v1\n  kind: ConfigMap\n  metadata:\n    name: n${index}\n  data:\n${times(20, (key) => `    k${key}: v\n`).join('')}`;
  const configMap = (name: string, text: string) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name },
    data: { text },
  });
  await expectOutcomes('manifests', {
    ...asYaml((value) => `${head}spec: ${value}`),
    'an anchored flow list': [`${head}spec: &a [${'1,'.repeat(600_000)}]`, 'more than 250000 tokens'],
    'the longest list': [`${head}spec: [${'1,'.repeat(124_000)}]`, '1 objects'],
    'faults without end': [`${head}spec: [${','.repeat(249_000)}]`, 'invalid YAML'],
    'stray brackets': [`${head}${']'.repeat(249_000)}`, 'invalid YAML'],
    'numbered keys': [`${head}spec: [&a {1000: 1}, ${'*a,'.repeat(50_000)}]`, '1 objects'],
    'empty lines': [head + '\n'.repeat(8_000_000), 'more than 250000 tokens'],
    'deep JSON': [`${'{"a":'.repeat(2_000_000)}1${'}'.repeat(2_000_000)}`, tooDeep],
    'JSON documents': ['{}'.repeat(4_000_000), 'apiVersion is missing'],
    'brackets far to the left': [
      `${head}spec:\n${times(1000, (at) => `  a${at}: [\n1\n]\n`).join('')}`,
      '1 objects',
    ],
    'ConfigMaps as JSON': [
      { kind: 'List', items: times(12, (at) => configMap(`n${at}`, 'x'.repeat(1_000_000))) },
      '12 objects',
    ],
    'one quoted text': [`${head}spec: "${'x'.repeat(10_000_000)}"`, 'long text counts as many'],
    'one text of short lines': [`${head}spec: |\n${' x\n'.repeat(4_000_000)}`, 'long text counts as many'],
    'a List of 75,000 lines': [
      `kind: List\nitems:\n${times(3000, item).join('')}`,
      '3000 objects, the last at line 74978',
    ],
  });
});

test('a kubeconfig', () =>
  expectOutcomes(
    'kubeconfig',
    asYaml((value) => `preferences: ${value}`),
  ));

test('cdk8s.yaml', () =>
  expectOutcomes(
    'cdk8s',
    asYaml(
      (value) => `imports: ${value}`,
      (key) => `${key}/cdk8s.yaml`,
    ),
  ));

test('a MonitorStack', async () => {
  const config = (config: string) => ({ prometheus: { config } });
  const rules = (...list: object[]) => ({ prometheus: { rules: [{ name: 'g', rules: list }] } });
  const expr = (expr: string) => rules({ record: 'a', expr });
  const dashboards = (...all: string[]) => ({
    grafana: { dashboards: all.map((json, index) => ({ name: `d${index}`, json })) },
  });
  const swelling = JSON.stringify({
    title: '${A}'.repeat(450),
    __inputs: [{ name: 'A', type: 'constant', value: 'x'.repeat(2000) }],
  });
  await expectOutcomes('stack', {
    ...asYaml((value) => config(`global: ${value}`)),
    'a long list': [config(`rule_files: [${'a,'.repeat(130_000)}]`), 'more than 120000 tokens'],
    brackets: [expr(`${'('.repeat(8000)}a${')'.repeat(8000)}`), 'more than 100 levels'],
    signs: [expr(`${'-'.repeat(16_000)}a`), 'more than 250 operators'],
    'chains in chains': [
      expr(`${'('.repeat(90)}a${`${'^a'.repeat(80)})`.repeat(90)}`),
      'more than 250 operators',
    ],
    'the deepest expression': [
      expr(`${'abs('.repeat(100)}${'a^'.repeat(250)}a${')'.repeat(100)}`),
      ' objects',
    ],
    'too many rules': [rules(...times(100_000, () => ({ record: 'a', expr: 'b' }))), 'use at most 1000000'],
    'a deep dashboard': [dashboards('['.repeat(700_000) + ']'.repeat(700_000)), 'more than 100 levels'],
    'a dense dashboard': [dashboards(`[${'{},'.repeat(500_000)}1]`), 'more than 250000 values'],
    'numbered keys': [config(`rule_files: [&a {1000: 1}, ${'*a,'.repeat(50_000)}]`), ' objects'],
    'and in a dashboard': [dashboards(`{"panels":[${'{"1000":1},'.repeat(50_000)}1]}`), ' objects'],
    'dashboards that swell': [dashboards(...times(256, () => swelling)), 'is too large'],
  });
});

test('four webhook requests at once', async () => {
  const withList = (path: keyof typeof reviews, count: number) =>
    reviews[path].replace('"image"', `"more":[${'{},'.repeat(count)}1],"image"`);
  await expectOutcomes('webhook', {
    'admit deep': [
      '['.repeat(3_000_000) + ']'.repeat(3_000_000),
      '400 The body is nested more than 1000 levels',
    ],
    'admit dense': [withList('/admit', 2_000_000), '400 The body holds more than 305834 values'],
    'admit the densest': [withList('/admit', 305_000), '200 {'],
    'convert dense': [withList('/convert', 6_000_000), '400 The body holds more than 1500000 values'],
    'convert the densest': [withList('/convert', 1_490_000), '200 {'],
  });
});

test('a Git repository', async (context) => {
  needProgram(context, 'git');
  const repository = await serveRepository();
  folderOf({ 'large/zeros.yaml': '' }, repository.folder);
  truncateSync(join(repository.folder, 'large/zeros.yaml'), 200_000_000);
  repository.commit({ 'app/a.yaml': 'a' });

  // Each folder holds the one before it twice, so 30 small objects are a billion files.
  const mktree = (entries: string) => repository.pipe(entries, 'mktree');
  let tree = repository.git('rev-parse', 'HEAD:app');
  for (let level = 0; level < 30; level++) tree = mktree(`040000 tree ${tree}\ta\n040000 tree ${tree}\tb\n`);
  repository.git('branch', 'doubling', repository.git('commit-tree', '-m', 'doubling', tree));

  const source = { repository: repository.url, recursive: true };
  await expectOutcomes('git', {
    'a large file outside the path': [{ ...source, path: 'app' }, 'app/a.yaml: a'],
    'and inside it': [source, 'large/zeros.yaml: it is larger than 32 MiB'],
    'folders that double': [{ ...source, ref: 'doubling' }, 'more than 100000 files and folders'],
  });
});
