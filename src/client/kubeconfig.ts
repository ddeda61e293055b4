import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Scalar } from 'yaml';
import { messageOf } from '../util/errors.js';
import { isRecord } from '../util/json.js';
import { decodeText } from '../util/text.js';
import { YamlFault } from '../util/yaml/fault.js';
import { readYaml } from '../util/yaml/read.js';
import { kubectlScalar } from '../util/yaml/scalar.js';
import { textOrNull } from '../util/yaml/values.js';
import { ConfigError } from './errors.js';

export interface ClusterEntry {
  readonly server?: string;
  readonly 'certificate-authority'?: string;
  readonly 'certificate-authority-data'?: string;
  readonly 'insecure-skip-tls-verify'?: boolean;
  readonly 'tls-server-name'?: string;
  readonly 'proxy-url'?: string;
  readonly extensions?: readonly { readonly name: string; readonly extension: unknown }[];
}

export interface ExecEntry {
  readonly apiVersion: string;
  readonly command: string;
  readonly args?: readonly string[] | null;
  readonly env?: readonly { readonly name: string; readonly value: string }[] | null;
  readonly installHint?: string;
  readonly provideClusterInfo?: boolean;
  readonly interactiveMode?: 'Never' | 'IfAvailable' | 'Always';
}

export interface UserEntry {
  readonly token?: string;
  readonly tokenFile?: string;
  readonly 'client-certificate'?: string;
  readonly 'client-certificate-data'?: string;
  readonly 'client-key'?: string;
  readonly 'client-key-data'?: string;
  readonly username?: string;
  readonly password?: string;
  readonly exec?: ExecEntry;
  readonly as?: string;
  readonly 'as-uid'?: string;
  readonly 'as-groups'?: readonly string[];
  readonly 'as-user-extra'?: Readonly<Record<string, readonly string[]>>;
  readonly 'auth-provider'?: unknown;
}

/** One context of a kubeconfig, with every path in it made absolute. */
export interface KubeContext {
  readonly name: string;
  readonly namespace: string;
  readonly cluster: ClusterEntry;
  readonly user: UserEntry;
}

type Entry = Record<string, unknown>;

// Hundreds of clusters with their certificates come to a few megabytes.
const maxBytes = 16 << 20;
const pathFields = ['certificate-authority', 'client-certificate', 'client-key', 'tokenFile'];
const textFields = [
  ...pathFields,
  ...pathFields.map((field) => `${field}-data`),
  'server',
  'proxy-url',
  'namespace',
  'token',
  'command',
];
const listFields = ['args', 'env', 'as-groups', 'extensions'];
const typedFields = new Set<unknown>(['insecure-skip-tls-verify', 'provideClusterInfo', 'extension']);

/** Merges `files` as kubectl does (the first to name a thing wins) and picks one context. */
export function readKubeconfig(files: readonly string[], wanted?: string): KubeContext {
  const configs = files.map((file) => ({ file, config: parse(file) }));
  const where = `kubeconfig ${files.join(', ')}`;

  function find(type: 'context' | 'cluster' | 'user', name: unknown): Entry {
    const names: unknown[] = [];
    for (const { file, config } of configs) {
      const list = config[`${type}s`] ?? [];
      if (!Array.isArray(list)) throw new ConfigError(`kubeconfig ${file}: ${type}s must be a list`);
      for (const item of list.filter(isRecord)) {
        const entry = item[type];
        if (item.name === name) {
          const place = `kubeconfig ${file}, ${type} "${String(name)}": `;
          return anchored(checked(isRecord(entry) ? entry : {}, place), dirname(file));
        }
        names.push(item.name);
      }
    }
    throw new ConfigError(
      `${where}: no ${type} is named "${String(name)}"; it has ${names.join(', ') || 'none'}`,
    );
  }

  const name = wanted ?? configs.map(({ config }) => config['current-context']).find(Boolean);
  if (typeof name !== 'string') {
    throw new ConfigError(`${where}: no context is current; choose one with "kubectl config use-context"`);
  }
  const context = find('context', name);
  return {
    name,
    namespace: (typeof context.namespace === 'string' && context.namespace) || 'default',
    cluster: find('cluster', context.cluster),
    user: context.user ? find('user', context.user) : {},
  };
}

function parse(file: string): Entry {
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    throw new ConfigError(`Cannot read kubeconfig ${file}: ${messageOf(error)}`);
  }
  if (bytes.length > maxBytes) throw new ConfigError(`kubeconfig ${file} is larger than 16 MiB`);
  const text = decodeText(bytes).replace(/\r\n?/g, '\n');
  let configs: unknown[];
  try {
    const documents = readYaml(text, { scalar, lastKeyWins: true });
    configs = Array.from(documents, ({ value }) => value).filter((value) => value !== null);
  } catch (error) {
    if (!(error instanceof YamlFault)) throw error;
    const cause = error.message.replace(/^invalid YAML: /, '');
    throw new ConfigError(`kubeconfig ${file}:${error.placeIn(text).line}: bad YAML (${cause})`);
  }
  if (configs.length > 1) {
    throw new ConfigError(
      `kubeconfig ${file} holds ${configs.length} documents; give each a file, and list them in KUBECONFIG`,
    );
  }
  const [config = {}] = configs;
  if (!isRecord(config)) throw new ConfigError(`kubeconfig ${file}: expected a mapping at the top`);
  return config;
}

/** A namespace called 2024, or a context called "no", is text. Only a switch or an extension is not. */
function scalar(node: Scalar.Parsed, path: readonly string[]): unknown {
  if (!path.some((key) => typedFields.has(key))) return textOrNull(node);
  const value = kubectlScalar(node);
  return typeof value === 'bigint' ? Number(value) : value;
}

/** Says which field has the wrong shape, here and not at its first use. */
function checked(entry: Entry, where: string): Entry {
  for (const [field, value] of Object.entries(entry)) {
    if (value === null) continue;
    if (field === 'exec' && isRecord(value)) checked(value, `${where}exec.`);
    else if (listFields.includes(field) && !Array.isArray(value))
      throw new ConfigError(`${where}${field} must be a list`);
    else if (textFields.includes(field) && typeof value !== 'string')
      throw new ConfigError(`${where}${field} must be text`);
  }
  return entry;
}

/** An empty field counts as absent, and a relative path counts from the file that holds it. */
function anchored(entry: Entry, folder: string): Entry {
  const result = Object.fromEntries(
    Object.entries(entry).filter(([, value]) => value !== null && value !== ''),
  );
  for (const field of pathFields) {
    const path = entry[field];
    if (typeof path === 'string' && path) result[field] = resolve(folder, path);
  }
  if (isRecord(entry.exec) && typeof entry.exec.command === 'string' && /[\\/]/.test(entry.exec.command)) {
    result.exec = { ...entry.exec, command: resolve(folder, entry.exec.command) };
  }
  return result;
}
