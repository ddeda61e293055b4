import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

/** Imports run one way: files under `folder` may not import what matches `regex`. */
function layer(folder, regex, message) {
  return {
    files: [`${folder}/**/*.ts`],
    rules: { 'no-restricted-imports': ['error', { patterns: [{ regex, message }] }] },
  };
}

/** Each folder of src/, and the others that it may import. */
const layers = {
  util: [],
  kube: ['util'],
  kind: ['util', 'kube'],
  client: ['util', 'kube'],
  manifests: ['util', 'kube', 'client'],
  'control-plane': ['util', 'kube'],
  converge: ['util', 'kube', 'client'],
  // Of the client, only types.
  controller: ['util', 'kube', 'kind', 'client'],
  apply: ['util', 'kube', 'client', 'manifests', 'converge'],
  'git-sync': ['util', 'kube', 'client', 'manifests', 'apply'],
  check: ['util', 'kube', 'kind', 'client', 'manifests', 'apply', 'controller'],
  runtime: ['util', 'kube', 'kind', 'client', 'converge', 'controller'],
};
/** The floors of src/runtime/, lowest first. Each may import only those below it. */
const floors = ['cache', 'record', 'pass', 'loop', 'shard', 'webhooks', 'manager'];
const above = ['constructs', 'imports', 'operators', 'testing', 'cli'];
const up = (folders) => `^(\\.\\./)+(src/)?(${folders.join('|')})/|^cdk8s-operator-kit`;
const allBut = (allowed) => [...Object.keys(layers), ...above].filter((each) => !allowed.includes(each));

export default defineConfig(
  { ignores: ['imports', 'lib', '**/build', 'dist', 'helm', 'cli/template'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    rules: {
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }],
    },
  },
  {
    files: ['**/*.ts'],
    ignores: ['test/**', '**/*.test.ts', 'vitest.config.ts'],
    extends: [tseslint.configs.recommendedTypeCheckedOnly],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      eqeqeq: 'error',
      '@typescript-eslint/consistent-type-imports': 'error',
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
    },
  },
  { files: ['test/**'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },
  ...Object.entries(layers).map(([folder, allowed]) =>
    layer(
      `src/${folder}`,
      // Only rendering needs cdk8s, which is slow to load.
      up(allBut([folder, ...allowed])) +
        (['controller', 'runtime', 'apply', 'manifests'].includes(folder) ? '' : '|^cdk8s'),
      `${folder} may import only: ${allowed.join(', ') || 'libraries'}.`,
    ),
  ),
  ...floors.map((floor, index) =>
    layer(
      `src/runtime/${floor}`,
      `${up(allBut(['runtime', ...layers.runtime]))}|^(\\.\\./)+(${[...floors.slice(index + 1), 'index'].join('|')})[/.]`,
      `${floor} may import only the floors below it, and: ${layers.runtime.join(', ')}.`,
    ),
  ),
  layer('testing', up(['operators', 'cli']), 'testing knows nothing of the operators that it tests.'),
  layer(
    'constructs',
    up(allBut(['constructs', 'imports', 'util', 'kube', 'kind', 'controller'])),
    'constructs use imports and declarations, and do no I/O.',
  ),
  ...['operators', 'examples'].map((folder) =>
    layer(
      folder,
      '^(\\.\\./)+(src|constructs|testing|cli)/',
      "Use the package's entry points, as a user's code would.",
    ),
  ),
);
