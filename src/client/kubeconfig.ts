import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Scalar } from 'yaml';
import { messageOf } from '../util/errors.js';
import { dig, isRecord } from '../util/json.js';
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
  readonly env?: readonly { readonly name: string; readonly value?: string | null }[] | null;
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
  ...'server proxy-url tls-server-name cluster user namespace token username password as as-uid'.split(' '),
  ...'apiVersion command installHint interactiveMode'.split(' '),
];
const isText = (value: unknown): boolean => typeof value === 'string';
const listOf = (isItem: (item: unknown) => boolean) => (value: unknown) =>
  Array.isArray(value) && value.every(isItem);
const isNamed = (item: unknown): boolean => isRecord(item) && isText(item.name);
const shapes = new Map<string, readonly [(value: unknown) => boolean, string]>([
  ...textFields.map((field) => [field, [isText, 'text']] as const),
  ['exec', [isRecord, 'a mapping']],
  ['args', [listOf(isText), 'a list of text']],
  ['as-groups', [listOf(isText), 'a list of text']],
  [
    'as-user-extra',
    [(map) => isRecord(map) && Object.values(map).every(listOf(isText)), 'lists of text, by name'],
  ],
  [
    'env',
    [listOf((item) => isNamed(item) && isText(dig(item, 'value') ?? '')), 'a list of names and values'],
  ],
  ['extensions', [listOf(isRecord), 'a list of names and extensions']],
]);
const typedFields = new Set<unknown>(['insecure-skip-tls-verify', 'provideClusterInfo', 'extension']);

type Chosen = Pick<KubeContext, 'name' | 'user'> & Partial<KubeContext>;

/** Merges `files` as kubectl does (the first to name a thing wins) and picks one context, if any is current. */
export function readKubeconfig(files: readonly string[], wanted?: string): Chosen | undefined {
  const configs = files.map((file) => ({ file, config: parse(file) }));
  const where = `kubeconfig ${files.join(', ')}`;

  function find(type: 'context' | 'cluster' | 'user', name: string): Entry {
    const names = new Set<unknown>();
    for (const { file, config } of configs) {
      const list = config[`${type}s`] ?? [];
      if (!Array.isArray(list)) throw new ConfigError(`kubeconfig ${file}: ${type}s must be a list`);
      const items = list.filter(isRecord);
      const [item, second] = items.filter((each) => each.name === name);
      const place = `kubeconfig ${file}, ${type} "${name}": `;
      if (second) throw new ConfigError(`${place}it is given twice; remove one`);
      if (item) return anchored(checked(item[type] ?? {}, place), dirname(file));
      for (const each of items) if (isText(each.name)) names.add(each.name);
    }
    throw new ConfigError(
      `${where}: no ${type} is named "${name}"; it has ${[...names].join(', ') || 'none'}`,
    );
  }

  const name = wanted || configs.map(({ config }) => config['current-context']).find(Boolean);
  if (name === undefined) return undefined;
  if (typeof name !== 'string') throw new ConfigError(`${where}: current-context must be text`);
  const { namespace, cluster, user } = find('context', name) as Partial<Record<string, string>>;
  return {
    name,
    namespace,
    cluster: cluster === undefined ? undefined : find('cluster', cluster),
    user: user === undefined ? {} : find('user', user),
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
  return path.some((key) => typedFields.has(key)) ? kubectlScalar(node) : textOrNull(node);
}

/** Says which field has the wrong shape, here and not at its first use. */
function checked(entry: unknown, where: string): Entry {
  if (!isRecord(entry)) throw new ConfigError(`${where}expected a mapping`);
  for (const [field, value] of Object.entries(entry)) {
    const [fits, shape] = shapes.get(field) ?? [];
    if (value !== null && fits?.(value) === false) throw new ConfigError(`${where}${field} must be ${shape}`);
    if (field === 'exec' && value) checked(value, `${where}exec.`);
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
