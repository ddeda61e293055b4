import { createHash } from 'node:crypto';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { generate } from '../../cli/import/cdk8s-import.js';
import { eckCrds } from '../../scripts/eck-crds.js';
import { pins, readPinned, withoutDescriptions, type Crd } from '../../scripts/foreign-crds.js';
import { scratch, serveFiles } from '../support/file-server.js';

const text = 'kind: CustomResourceDefinition\n';
const pin = { file: 'a.yaml', path: 'org/a.yaml', sha256: createHash('sha256').update(text).digest('hex') };

async function mirror(files: Record<string, string>) {
  const server = await serveFiles(files);
  return { server, env: { OPKIT_CACHE_DIR: scratch(), OPKIT_CRD_MIRROR: `${server.url}/` } };
}

const note: Crd = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'notes.test.opkit.dev' },
  spec: {
    group: 'test.opkit.dev',
    scope: 'Namespaced',
    names: { kind: 'Note', plural: 'notes' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: {
          openAPIV3Schema: {
            type: 'object',
            properties: {
              description: { type: 'string', description: 'Their prose.' },
              on: { type: 'boolean' },
            },
          },
        },
      },
    ],
  },
};

test('OPKIT_CRD_DIR comes first, and its files are checked too', async () => {
  const { server, env: rest } = await mirror({ '/org/a.yaml': text });
  const env = { ...rest, OPKIT_CRD_DIR: scratch() };
  await expect(readPinned(pin, env)).rejects.toThrow('OPKIT_CRD_DIR has no readable a.yaml');
  writeFileSync(join(env.OPKIT_CRD_DIR, 'a.yaml'), 'edited');
  await expect(readPinned(pin, env)).rejects.toThrow(`not the pinned ${pin.sha256}`);
  writeFileSync(join(env.OPKIT_CRD_DIR, 'a.yaml'), text);
  expect(await readPinned(pin, env)).toBe(text);
  expect(server.requests).toEqual([]);
});

test('with the mirror off it reads the cache, and downloads nothing', async () => {
  const { env } = await mirror({ '/org/a.yaml': text });
  const off = { ...env, OPKIT_CRD_MIRROR: 'off' };
  await expect(readPinned(pin, off)).rejects.toThrow('downloads are off; save a.yaml in');
  await readPinned(pin, env);
  expect(await readPinned(pin, off)).toBe(text);
});

test('downloads once, and again if the cache is damaged', async () => {
  const { server, env } = await mirror({ '/org/a.yaml': text });
  expect([await readPinned(pin, env), await readPinned(pin, env)]).toEqual([text, text]);
  expect(server.requests).toHaveLength(1);
  writeFileSync(join(env.OPKIT_CACHE_DIR, 'crds/a.yaml'), 'kind: Cus');
  expect(await readPinned(pin, env)).toBe(text);
  expect(server.requests).toHaveLength(2);
});

test('a download with other content is refused, and no stand-in hides that', async () => {
  const { env } = await mirror({ [`/${pins['eck-3.5.0'].path}`]: text });
  await expect(eckCrds('3.5.0', env)).rejects.toThrow('not the pinned');
  expect(readdirSync(env.OPKIT_CACHE_DIR)).toEqual([]);
});

test('stands in for ECK where it is unreachable and says so, but never in CI', async () => {
  const { env } = await mirror({});
  const warn = vi.spyOn(console, 'warn').mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const [crd] = await eckCrds('2.13.0', env);
  expect(crd.metadata?.name).toBe('elasticsearches.elasticsearch.k8s.elastic.co');
  expect(warn).toHaveBeenCalledWith(expect.stringMatching(/stand-in.*HTTP 404.*OPKIT_CRD_DIR/));
  await expect(eckCrds('2.13.0', { ...env, CI: 'true' })).rejects.toThrow('HTTP 404');
});

const importOf = (crd: Crd) => generate([{ prefix: '', text: JSON.stringify(crd) }]);

test('an import holds the fields and none of the prose', async () => {
  const written = await importOf(withoutDescriptions(note));
  expect([...written.keys()]).toEqual(['test.opkit.dev.ts']);
  const code = written.get('test.opkit.dev.ts');
  expect(code).toContain('export class Note extends ApiObject');
  expect(code).toContain('readonly description?: string');
  expect(code).toContain('readonly on?: boolean');
  expect(code).not.toContain('Their prose');
});

test('a failed import says why', async () => {
  await expect(importOf({ ...note, apiVersion: 'v9' })).rejects.toThrow(/cdk8s import failed.*v9/s);
});
