import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ApplyError, type ObjectResult } from 'cdk8s-operator-kit/apply';
import { connect, type Client } from 'cdk8s-operator-kit/client';
import { afterAll, expect, onTestFinished } from 'vitest';
import { scriptCommand } from '../../cli/project.js';
import type { TestPlane } from '../support/plane.js';
import { scratch } from '../support/file-server.js';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const asTyped = join(root, 'test/apply/fixtures/as-typed.yaml');

export function configMap(name: string, data: object = { a: '1' }, metadata: object = {}) {
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, ...metadata }, data };
}

export function secret(name: string, stringData: object) {
  return { apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData };
}

export function namespaceNamed(name: string) {
  return { apiVersion: 'v1', kind: 'Namespace', metadata: { name } };
}

export function claim(name: string, spec: object = {}, metadata: object = {}) {
  return {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name, ...metadata },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } }, ...spec },
  };
}

export function deployment(name: string, app = name): any {
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name },
    spec: {
      selector: { matchLabels: { app } },
      template: { metadata: { labels: { app } }, spec: { containers: [{ name: 'main', image: 'main:1' }] } },
    },
  };
}

/** The CRD of the kind Widget in `group`, and a way to make one. */
export function widgets(group: string, schema: object = { 'x-kubernetes-preserve-unknown-fields': true }) {
  const version = { name: 'v1', served: true, storage: true };
  return {
    crd: {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `widgets.${group}` },
      spec: {
        group,
        names: { kind: 'Widget', plural: 'widgets' },
        scope: 'Namespaced',
        versions: [{ ...version, schema: { openAPIV3Schema: { type: 'object', ...schema } } }],
      },
    },
    widget: (name: string, spec: object = {}, metadata: object = {}) => ({
      apiVersion: `${group}/v1`,
      kind: 'Widget',
      metadata: { name, ...metadata },
      spec,
    }),
  };
}

/** The administrator's client, for the enclosing file. */
export function useClient(plane: TestPlane): () => Client {
  let client: Client | undefined;
  afterAll(() => client?.close());
  return () => (client ??= connect({ kubeconfig: plane.kubeconfig }));
}

/** A client that lasts for one test. */
export function clientFor(kubeconfig: string) {
  const client = connect({ kubeconfig });
  onTestFinished(() => client.close());
  return client;
}

/** The object at `path`, or undefined. */
export function lookUp(plane: TestPlane, path: string) {
  return plane.request<any>('GET', path).catch((error) => {
    if (error.code !== 404) throw error;
  });
}

export function actions(results: readonly ObjectResult[]) {
  return Object.fromEntries(results.map(({ name, action }) => [name, action]));
}

export async function failure(work: Promise<unknown>): Promise<ApplyError> {
  const error = await work.catch((caught) => caught);
  expect(error).toBeInstanceOf(ApplyError);
  return error;
}

/** Writes the files into a folder, by default a new one that lasts for one test. Objects are written as JSON. */
export function folderOf(files: Record<string, string | Buffer | object>, folder = scratch()) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    const raw = typeof content === 'string' || Buffer.isBuffer(content);
    writeFileSync(join(folder, name), raw ? content : JSON.stringify(content));
  }
  return folder;
}

interface CommandOptions {
  input?: string | object[];
  cwd?: string;
  env?: object;
  /** Gives it a terminal, which needs python3. All output is then in `stdout`. */
  terminal?: boolean;
}

const inTerminal = 'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))';

/** Runs the command against `plane`, as the administrator. */
export async function opkit(plane: TestPlane, args: string[], options: CommandOptions = {}) {
  const { input = '', cwd = root, env, terminal } = options;
  const [program, ...rest] = [
    ...(terminal ? ['python3', '-c', inTerminal] : []),
    ...scriptCommand(join(root, 'cli/main.ts')),
    ...args,
  ];
  const child = spawn(program!, rest, { cwd, env: { ...process.env, KUBECONFIG: plane.kubeconfig, ...env } });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  }
  child.stdin.on('error', () => undefined);
  child.stdin.write(typeof input === 'string' ? input : input.map((each) => JSON.stringify(each)).join('\n'));
  if (!terminal) child.stdin.end();
  const [code] = await once(child, 'close');
  return { code, ...output };
}
