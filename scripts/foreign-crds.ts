// Other projects' CRDs. They are never committed here, so they are fetched and checked against pinned hashes.
import { randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { CustomResourceDefinition } from 'kubernetes-types/apiextensions/v1.js';
import { parse } from 'yaml';
import { cacheDir, download, verify } from '../src/control-plane/download.js';
import { messageOf } from '../src/util/errors.js';

export type Crd = CustomResourceDefinition;

export interface Pin {
  /** Its name in OPKIT_CRD_DIR and in the cache. */
  readonly file: string;
  /** Its place under the mirror. */
  readonly path: string;
  readonly sha256: string;
}

export const pins = {
  'eck-2.13.0': {
    file: 'eck-2.13.0.yaml',
    path: 'elastic/cloud-on-k8s/v2.13.0/config/crds/v1/all-crds.yaml',
    sha256: '8d1e795b93a516a7a0d232bf45e1c18bf7bd2e78234faefa3ac828f959a5ad81',
  },
  'eck-3.5.0': {
    file: 'eck-3.5.0.yaml',
    path: 'elastic/cloud-on-k8s/v3.5.0/config/crds/v1/all-crds.yaml',
    sha256: '3f65a218451a97f126ebd8531205bd5e7dacbe05c10d90344f976f00fdcdbc3d',
  },
  ServiceMonitor: {
    file: 'servicemonitors-0.93.0.yaml',
    path: 'prometheus-operator/prometheus-operator/v0.93.0/example/prometheus-operator-crd/monitoring.coreos.com_servicemonitors.yaml',
    sha256: 'a99047972c9dd7679ce2050b9968e8a08773492e671b3e17abd476d42aa78a32',
  },
  Certificate: {
    file: 'certificates-1.21.1.yaml',
    path: 'cert-manager/cert-manager/v1.21.1/deploy/crds/cert-manager.io_certificates.yaml',
    sha256: '7ad91029c00ec959d54215b19d3b1a9b7e0247eaa60f987151c2b70d8661f8af',
  },
  Issuer: {
    file: 'issuers-1.21.1.yaml',
    path: 'cert-manager/cert-manager/v1.21.1/deploy/crds/cert-manager.io_issuers.yaml',
    sha256: '05e37efb02777e0362d24269fa103c2fc11419f9c85e31854ef873e5d9e5c5cc',
  },
  ControllerRing: {
    file: 'controllerrings-0.13.0.yaml',
    path: 'timebertt/kubernetes-controller-sharding/v0.13.0/config/crds/sharding.timebertt.dev_controllerrings.yaml',
    sha256: '4bcef8af077066150bfe98fe57b1fb4884deeb5de53c8019146b8ad1a53d5e37',
  },
} satisfies Record<string, Pin>;

/** The file cannot be fetched, so a caller may use a stand-in. A wrong checksum is a plain error instead. */
export class UnreachableError extends Error {}

const say = (line: string): void => void process.stderr.write(`${line}\n`);

/** The text of a pinned file: from OPKIT_CRD_DIR, else the cache, else its URL. */
export async function readPinned(pin: Pin, env = process.env): Promise<string> {
  if (env.OPKIT_CRD_DIR) {
    const path = join(env.OPKIT_CRD_DIR, pin.file);
    const content = await readFile(path).catch((error) => {
      throw new Error(`OPKIT_CRD_DIR has no readable ${pin.file}; put it there, or unset the variable`, {
        cause: error,
      });
    });
    verify(path, content, 'sha256', pin.sha256);
    return content.toString();
  }

  const cached = join(cacheDir(env), 'crds', pin.file);
  try {
    const content = await readFile(cached);
    verify(cached, content, 'sha256', pin.sha256);
    return content.toString();
  } catch {
    // Absent or damaged: a download mends both.
  }

  if (env.OPKIT_CRD_MIRROR === 'off')
    throw new UnreachableError(`downloads are off; save ${pin.file} in a folder named by OPKIT_CRD_DIR`);
  const mirror = env.OPKIT_CRD_MIRROR || 'https://raw.githubusercontent.com';
  const url = `${mirror.replace(/\/+$/, '')}/${pin.path}`;
  say(`Downloading ${url}`);
  const content = await download(url, say).catch((error) => {
    throw new UnreachableError(
      `${messageOf(error)}; save it as ${pin.file} in a folder named by OPKIT_CRD_DIR`,
    );
  });
  verify(url, content, 'sha256', pin.sha256);
  const partial = `${cached}.${randomUUID()}`;
  await mkdir(dirname(cached), { recursive: true });
  await writeFile(partial, content);
  await rename(partial, cached);
  return content.toString();
}

/** The CRD of one kind in a file of several. */
export function pickCrd(text: string, kind: string): Crd {
  const found = text
    .split(/^---$/m)
    // ECK's file is up to a megabyte, and parsing all of it takes seconds.
    .filter((document) => document.includes(` kind: ${kind}\n`))
    .map((document) => parse(document) as Crd)
    .find((crd) => crd.spec.names.kind === kind);
  if (!found) throw new Error(`The file has no CRD of kind ${kind}`);
  return found;
}

/** A CRD without its descriptions. A field that is itself named `description` has a schema, not a text, and stays. */
export function withoutDescriptions(crd: Crd): Crd {
  const drop = (key: string, value: unknown): unknown =>
    key === 'description' && typeof value === 'string' ? undefined : value;
  return JSON.parse(JSON.stringify(crd, drop)) as Crd;
}
