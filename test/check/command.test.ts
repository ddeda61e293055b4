import { execFileSync, spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { scriptCommand } from '../../cli/project.js';
import { z } from '../../src/index.js';
import { run } from '../cli/project.js';
import { kindWith } from '../kind/kinds.js';
import { project } from './cli.js';

const upTo = (max: number) => kindWith(z.object({ port: z.int().max(max) })).crd();
const role = {
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'ClusterRole',
  metadata: { name: 'manager' },
  rules: [{ apiGroups: [''], resources: ['secrets'], verbs: ['get'] }],
};

function repository() {
  const made = project();
  const git = (...args: string[]) =>
    execFileSync(
      'git',
      ['-c', 'user.name=test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false', ...args],
      { cwd: made.cwd },
    );
  git('init', '--quiet', '--initial-branch=main');
  const commit = (message = 'Step') => {
    git('add', '--all');
    git('commit', '--quiet', '--allow-empty', `--message=${message}`);
  };
  return { ...made, commit, git };
}

test('against a folder: it lists breaks and rights, exits 1, and can be told to accept', async () => {
  const { write, check } = project();
  write('old/a.yaml', upTo(9));
  write('dist/a.yaml', upTo(8), role);
  expect(await check('--against', 'old')).toEqual({
    code: 1,
    stderr: '',
    stdout: `Breaking changes:
  widgets.test.example.com v1: spec.port narrowed its maximum from 9 to 8

New RBAC rights:
  ClusterRole manager: may get secrets

1 breaking change against old.
`,
  });
  const accepted = await check('--against', 'old', '--accept', 'spec.port narrowed', '--json');
  expect(accepted.code).toBe(0);
  expect(JSON.parse(accepted.stdout).map(({ level }: any) => level)).toEqual(['accepted', 'right']);
});

test('against Git: a folder deep in the repository, a file, and a commit that lacks it', async () => {
  const { write, check, commit } = repository();
  commit();
  write('my app/dist/é a.yaml', upTo(9));
  write('my app/dist/samples/b.yaml', role);
  write('my app/dist/notes.txt', {});
  commit();
  write('my app/dist/é a.yaml', upTo(8));

  const narrowed = { code: 1, stdout: expect.stringMatching(/from 9 to 8\n\n1 breaking/) };
  expect(await check('my app/dist', '--against', 'HEAD')).toMatchObject(narrowed);
  expect(await check('my app/dist/é a.yaml', '--against', 'main')).toMatchObject(narrowed);
  expect(await check('my app/dist', '-R', '--against', 'HEAD')).toMatchObject(narrowed);
  expect(await check('my app/dist', '--against', 'HEAD~1')).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('all of it is new'),
  });
});

test('when it cannot tell, it exits 2 and says why', async () => {
  const { cwd, write, check, commit } = repository();
  const refusal = (text: string) => ({ code: 2, stdout: '', stderr: expect.stringContaining(text) });
  commit();
  expect(await check('--against', 'HEAD')).toEqual(refusal('dist holds no manifests'));
  write('dist/a.yaml', upTo(9));
  write('main/a.yaml', upTo(9));
  writeFileSync(join(cwd, 'bad.yaml'), 'a: [');
  const [node, ...main] = scriptCommand(resolve('cli/main.ts'));
  expect(await run(node, [...main, 'check'], cwd)).toEqual(refusal('--against'));
  expect(await check('--against', 'v9')).toEqual(refusal('Git has no such commit'));
  expect(await check('--against', 'main')).toEqual(refusal('write ./main or main~0'));
  expect(await check('--against', 'bad.yaml')).toEqual(refusal('bad.yaml:1'));
});

test("CI's step checks the last commit or the whole push, heeds the messages, and bears a shallow clone", () => {
  const { cwd, write, commit, git } = repository();
  const step = (base = '', folder = cwd) =>
    spawnSync('bash', [resolve('.ci/check-upgrade')], {
      cwd: folder,
      encoding: 'utf8',
      env: { ...process.env, OPKIT_CI_BASE: base },
    });
  write('dist/a.yaml', upTo(9));
  commit();
  write('dist/a.yaml', upTo(8));
  commit();
  expect(step('0'.repeat(40))).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('Accept-Breaking'),
  });

  git('clone', '--quiet', '--depth=1', `file://${cwd}`, '.git/shallow-clone');
  expect(step('', join(cwd, '.git/shallow-clone'))).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('only uncommitted changes'),
  });

  commit();
  expect(step('HEAD~2').status).toBe(1);
  commit('Step\n\nAccept-Breaking: spec.port narrowed\n');
  expect(step('HEAD~3')).toMatchObject({ status: 0, stdout: expect.stringContaining('Accepted breaking') });
});
