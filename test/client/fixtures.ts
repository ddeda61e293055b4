import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { connect, type Client, type ConnectOptions, type Informer } from 'cdk8s-operator-kit/client';
import { onTestFinished } from 'vitest';
import { z } from 'zod';
import { defineKind } from '../../src/kind/define.js';

export const Note = defineKind({
  group: 'client.opkit.dev',
  version: 'v1',
  kind: 'Note',
  spec: z.object({
    text: z.string().max(1000),
    priority: z.int().min(0).max(100).default(1),
    tags: z.array(z.string()).optional(),
  }),
  status: z.object({ readers: z.int().optional() }),
});

export function note(name: string, labels?: Record<string, string>) {
  return { metadata: { name, labels }, spec: { text: name } };
}

/** A client that is closed when the test ends. */
export function open(options: ConnectOptions, finished = onTestFinished): Client {
  const client = connect(options);
  finished(() => client.close());
  return client;
}

export function names(objects: readonly { readonly metadata: { readonly name: string } }[]) {
  return objects.map(({ metadata }) => metadata.name).sort();
}

/** Calls `each` for every item, twenty at a time. */
export async function inBatches<T>(items: readonly T[], each: (item: T) => Promise<unknown>) {
  for (let at = 0; at < items.length; at += 20) await Promise.all(items.slice(at, at + 20).map(each));
}

/** What `promise` rejects with. */
export function failure(promise: Promise<unknown>): Promise<any> {
  return promise.then(
    () => Promise.reject(new Error('Expected a rejection')),
    (error) => error,
  );
}

/** Notes what an informer's handlers are told. */
export function record(informer: Informer<typeof Note>, resyncMs?: number) {
  const events: string[] = [];
  const errors: Error[] = [];
  const stop = informer.on({
    add: ({ spec }) => events.push(`add ${spec.text}`),
    update: ({ spec }, previous) => events.push(`update ${previous.spec.text}>${spec.text}`),
    delete: ({ spec }) => events.push(`delete ${spec.text}`),
    error: (error) => errors.push(error),
    resyncMs,
  });
  return { events, errors, stop };
}

/** A folder that is removed when the test ends, as a function that writes a file there and gives its path. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'opkit-client-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return (name: string, content: string | Buffer | object) => {
    const file = join(folder, name);
    mkdirSync(dirname(file), { recursive: true });
    const data = typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content);
    writeFileSync(file, data, { mode: 0o700 });
    return file;
  };
}

/** A kubeconfig with one context. */
export function kubeconfigOf(cluster: object, user: object) {
  return {
    'current-context': 'test',
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
    clusters: [{ name: 'test', cluster }],
    users: [{ name: 'test', user }],
  };
}

/** Who the API server takes this client for. */
export async function whoAmI(client: Client): Promise<{ username: string; groups: string[] }> {
  const path = '/apis/authentication.k8s.io/v1/selfsubjectreviews';
  return (await client.request<any>({ method: 'POST', path, body: {} })).status.userInfo;
}
