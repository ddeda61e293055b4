import { join } from 'node:path';
import { readManifests } from 'cdk8s-operator-kit/apply';
import { expect, test } from 'vitest';
import { needProgram } from '../support/needs.js';
import { usePlane } from '../support/plane.js';
import { serveFiles } from '../support/file-server.js';
import { configMap, deployment, folderOf, lookUp, opkit, root, secret } from './support.js';

const plane = usePlane({ controllerManager: false });

test("apply reads folders, URLs and standard input, and prints kubectl's lines", async () => {
  const args = ['apply', '-n', await plane.namespace(), '--prune', '--applyset=set', '-f', '-'];
  const folder = folderOf({ 'deep/web.yaml': deployment('web') });
  const { url } = await serveFiles({ '/s.yaml': JSON.stringify(secret('s', {})) });
  const first = await opkit(plane, [...args, '-R', '-f', folder, '-f', `${url}/s.yaml`], {
    input: [configMap('c')],
  });
  expect(first.stdout.split('\n').sort()).toEqual([
    '',
    'configmap/c created',
    'deployment.apps/web created',
    'secret/s created',
  ]);
  expect(first).toMatchObject({ code: 0, stderr: '' });

  const input = [configMap('c', { a: '2' }), deployment('web')];
  const lines = ['configmap/c configured', 'deployment.apps/web unchanged', 'secret/s pruned'];
  expect((await opkit(plane, [...args, '--dry-run=server'], { input })).stdout).toBe(
    lines.map((line) => `${line} (server dry run)\n`).join(''),
  );
  expect((await opkit(plane, args, { input })).stdout).toBe(`${lines.join('\n')}\n`);
});

test('apply exits with 1 on a failure, and -o json still holds every result', async () => {
  const namespace = await plane.namespace();
  const args = [
    'apply',
    '-n',
    namespace,
    '-f',
    '-',
    '-o',
    'json',
    '--server-side=false',
    '--field-manager=me',
  ];
  const { code, stdout, stderr } = await opkit(plane, args, { input: [configMap('Bad'), deployment('web')] });
  expect(code).toBe(1);
  expect(stderr).toMatch(/^Error: standard input:1: ConfigMap \S+Bad: [^\n]*\n$/);
  expect(JSON.parse(stdout).results).toMatchObject([
    { name: 'Bad', action: 'failed' },
    { apiVersion: 'apps/v1', kind: 'Deployment', namespace, name: 'web', action: 'created' },
  ]);
  const { metadata } = await lookUp(plane, `/apis/apps/v1/namespaces/${namespace}/deployments/web`);
  expect(metadata.managedFields).toMatchObject([{ manager: 'me', operation: 'Update' }]);
});

test('apply shows progress on a terminal', async (context) => {
  needProgram(context, 'python3');
  const folder = folderOf({ 'web.yaml': deployment('web') });
  const args = ['apply', '-n', await plane.namespace(), '-f', folder, '--wait', '--timeout=2s'];
  const { code, stdout } = await opkit(plane, args, {
    terminal: true,
    env: { TERM: 'xterm', NO_COLOR: '1' },
  });
  expect(code).toBe(1);
  expect(stdout).toMatch(/1 of 1 objects.*Error: .*timed out/s);
});

test("diff masks Secrets, writes nothing and has kubectl's exit codes", async () => {
  const namespace = await plane.namespace();
  const before = [configMap('c'), secret('s', { same: 'hunter1', changed: 'hunter2' })];
  await plane.kubectl(['apply', '-n', namespace, '-f', '-'], { input: before });
  const args = ['diff', '-n', namespace, '-f', '-'];
  expect(await opkit(plane, args, { input: before })).toEqual({ code: 0, stdout: '', stderr: '' });

  const input = [
    configMap('c', { a: '2' }),
    secret('s', { same: 'hunter1', changed: 'hunter3' }),
    secret('new', { a: 'hunter4' }),
  ];
  const { code, stdout } = await opkit(plane, args, { input });
  expect(code).toBe(1);
  expect(stdout).toContain(
    `--- live/v1.ConfigMap.${namespace}.c\n+++ merged/v1.ConfigMap.${namespace}.c\n@@ `,
  );
  expect(stdout).toContain('-  a: "1"\n+  a: "2"\n');
  expect(stdout).toContain('-  changed: "*** (before)"\n+  changed: "*** (after)"\n   same: "***"\n');
  expect(stdout).toContain('+  name: new\n');
  expect(stdout).not.toMatch(/hunter|aHVudGVy/);
  expect((await lookUp(plane, `/api/v1/namespaces/${namespace}/configmaps/c`)).data).toEqual({ a: '1' });

  expect(await opkit(plane, args, { input: [configMap('Bad')] })).toMatchObject({ code: 2 });
  expect(await opkit(plane, [...args, '--mistyped'])).toMatchObject({ code: 2 });
});

test('delete fails for what did not exist, unless told', async () => {
  const namespace = await plane.namespace();
  const input = [configMap('c'), deployment('web')];
  await plane.kubectl(['create', '-n', namespace, '-f', '-'], { input });
  const args = ['delete', '-n', namespace, '-f', '-', '--kubeconfig', plane.kubeconfig];
  const options = { input, env: { KUBECONFIG: join(folderOf({}), 'absent') } };
  // As from an unset shell variable.
  expect(await opkit(plane, [...args, '-n', ''], options)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('It is empty'),
  });
  expect(await opkit(plane, args, options)).toEqual({
    code: 0,
    stdout: 'deployment.apps "web" deleted\nconfigmap "c" deleted\n',
    stderr: '',
  });
  expect(await opkit(plane, args, options)).toMatchObject({ code: 1 });
  expect(await opkit(plane, [...args, '--ignore-not-found'], options)).toMatchObject({ code: 0 });
});

test('apply installs all of dist/ in one run, samples too, and a second run changes nothing', async () => {
  const { length } = await readManifests(join(root, 'dist'), { recursive: true });
  for (const action of ['created', 'unchanged']) {
    const { code, stdout, stderr } = await opkit(plane, ['apply', '-R', '-f', 'dist']);
    expect(code, stderr).toBe(0);
    const lines = stdout.trimEnd().split('\n');
    expect(lines.filter((line) => !line.endsWith(` ${action}`))).toEqual([]);
    expect(lines).toHaveLength(length);
  }
});
