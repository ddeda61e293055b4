import { isMap, visit, type Document } from 'yaml';
import { dig, isRecord } from '../../src/util/json.js';
import { YamlFault } from '../../src/util/yaml/fault.js';
import { quoted } from '../workload/problems.js';
import type { RegexChecker } from './check-regex.js';
import { parseConfig } from './prometheus-config.js';
import { badDuration, milliseconds } from './prometheus-values.js';

const MAX_CONFIG_BYTES = 256 * 1024;

const words = (text: string): string[] => text.split(/\s+/);
const lists = words('rule_files scrape_config_files scrape_configs remote_write remote_read');
const sections = [...lists, ...words('global runtime alerting storage tracing otlp')];
const actions = words(`replace keep drop keepequal dropequal hashmod labelmap labeldrop labelkeep lowercase
  uppercase`);
const roles = words('node pod service endpoints endpointslice ingress');
const relabelFields = words('source_labels separator regex modulus target_label replacement action');
const globalFields = words('scrape_interval scrape_timeout evaluation_interval external_labels');
const jobFields = words(`job_name scrape_interval scrape_timeout metrics_path scheme params honor_labels
  honor_timestamps basic_auth authorization bearer_token bearer_token_file tls_config static_configs
  relabel_configs metric_relabel_configs kubernetes_sd_configs file_sd_configs sample_limit`);

type Mapping = Record<string, unknown>;

/** Ends the check. Its message reads on from the field's path. */
class Invalid extends Error {}

function fail(place: string, problem: string): never {
  throw new Invalid(`is not valid: ${place} ${problem}`);
}

function isUnset(value: unknown): boolean {
  return value === undefined || value === null;
}

function mapping(place: string, value: unknown): Mapping {
  if (isUnset(value)) return {};
  return isRecord(value) ? value : fail(place, 'must be a mapping; check its indentation');
}

function list(place: string, value: unknown): unknown[] {
  if (isUnset(value)) return [];
  return Array.isArray(value) ? value : fail(place, 'must be a list; start each item with "- "');
}

function mappings(place: string, value: unknown): [string, Mapping][] {
  return list(place, value).map((item, index) => [`${place}[${index}]`, mapping(`${place}[${index}]`, item)]);
}

function time(place: string, value: unknown): number | undefined {
  if (isUnset(value)) return undefined;
  const problem = badDuration(value);
  return problem ? fail(place, problem) : milliseconds(value) || undefined;
}

/** Whether one letter added, dropped or changed, or two swapped, turns `a` into `b`. */
function nearly(a: string, b: string): boolean {
  let start = 0;
  while (start < a.length && a[start] === b[start]) start++;
  let end = 0;
  while (end < Math.min(a.length, b.length) - start && a.at(-1 - end) === b.at(-1 - end)) end++;
  const [x = '', y = ''] = [a, b].map((word) => word.slice(start, word.length - end));
  return Math.max(x.length, y.length) === 1 || (x.length === 2 && y === [...x].reverse().join(''));
}

// Each release of Prometheus adds fields here, so an unknown one is refused only if it is a slip of the pen.
function checkSpelling(place: string, fields: Mapping, known: string[]): void {
  for (const field of Object.keys(fields).filter((each) => !known.includes(each))) {
    const meant = known.find((each) => nearly(field, each));
    if (meant) fail(place, `has the field ${quoted(field)}; write ${meant}`);
  }
}

function checkFields(place: string, fields: Mapping, known: string[]): void {
  const unknown = Object.keys(fields).find((field) => !known.includes(field));
  if (unknown !== undefined) fail(place, `has the unknown field ${quoted(unknown)}; use ${known.join(', ')}`);
}

function checkRelabeling(listPlace: string, value: unknown, regexes: RegexChecker): void {
  for (const [place, step] of mappings(listPlace, value)) {
    checkFields(place, step, relabelFields);
    list(`${place}.source_labels`, step.source_labels);
    const action = typeof step.action === 'string' && step.action ? step.action.toLowerCase() : 'replace';
    if (!actions.includes(action)) fail(`${place}.action`, `is unknown; use ${actions.join(', ')}`);
    if (action === 'replace' && (step.target_label ?? '') === '') fail(place, 'needs a target_label');
    // Prometheus puts it in a group, so it takes `a)|(b`.
    const { problem } = typeof step.regex === 'string' ? regexes.check(`^(?s:${step.regex})$`) : {};
    if (problem) fail(`${place}.regex`, problem);
  }
}

function checkTiming(place: string, fields: Mapping, inherited: number): number {
  const interval = time(`${place}.scrape_interval`, fields.scrape_interval) ?? inherited;
  if ((time(`${place}.scrape_timeout`, fields.scrape_timeout) ?? 0) > interval) {
    fail(`${place}.scrape_timeout`, 'is longer than the scrape interval; shorten it');
  }
  return interval;
}

function checkContents(config: Mapping, regexes: RegexChecker): void {
  checkFields('the file', config, sections);
  for (const name of sections) (lists.includes(name) ? list : mapping)(name, config[name]);
  const global = mapping('global', config.global);
  checkSpelling('global', global, globalFields);
  mapping('global.external_labels', global.external_labels);
  time('global.evaluation_interval', global.evaluation_interval);
  const interval = checkTiming('global', global, 60_000);

  const jobs = new Set<unknown>();
  for (const [place, job] of mappings('scrape_configs', config.scrape_configs)) {
    checkSpelling(place, job, jobFields);
    if (!/string|number/.test(typeof job.job_name) || job.job_name === '') fail(place, 'needs a job_name');
    if (jobs.has(job.job_name))
      fail(place, `repeats the job_name ${quoted(String(job.job_name))}; give each its own`);
    jobs.add(job.job_name);
    if ('targets' in job) fail(`${place}.targets`, 'belongs in an item of static_configs');
    checkTiming(place, job, interval);
    for (const [at, group] of mappings(`${place}.static_configs`, job.static_configs)) {
      checkFields(at, group, ['targets', 'labels']);
      const targets = list(`${at}.targets`, group.targets);
      const relabeled = list(`${place}.relabel_configs`, job.relabel_configs).length > 0;
      if (
        targets.some((target) =>
          typeof target === 'string' ? !relabeled && target.includes('/') : target instanceof Object,
        )
      ) {
        fail(`${at}.targets`, 'must each be host:port; put the rest in scheme and metrics_path');
      }
    }
    for (const [at, { role }] of mappings(`${place}.kubernetes_sd_configs`, job.kubernetes_sd_configs)) {
      if (!roles.includes(role as string)) fail(`${at}.role`, `must be one of ${roles.join(', ')}`);
    }
    for (const name of Object.keys(job).filter((field) => field.endsWith('_configs'))) {
      if (name.endsWith('relabel_configs')) checkRelabeling(`${place}.${name}`, job[name], regexes);
      else mappings(`${place}.${name}`, job[name]);
    }
  }
  for (const name of ['remote_write', 'remote_read']) {
    for (const [place, remote] of mappings(name, config[name])) {
      if (isUnset(remote.url)) fail(place, 'needs a url');
      checkRelabeling(`${place}.write_relabel_configs`, remote.write_relabel_configs, regexes);
    }
  }
}

/** YAML lets a tab start a comment's line, or one inside brackets. After unquoted text, Go does not. */
function checkTabs(text: string, tree: Document): void {
  if (!text.includes('\n\t') || !isMap(tree.contents) || tree.contents.flow) return;
  const tabbed = /[ \r\n]*\n\t/y;
  visit(tree, {
    Scalar(_, { type, source, range }) {
      tabbed.lastIndex = range?.[1] ?? 0;
      if (type === 'PLAIN' && source && tabbed.test(text))
        throw new YamlFault('a tab is used to indent; use spaces', tabbed.lastIndex - 1);
    },
  });
}

function read(text: string): Mapping {
  const bytes = Buffer.byteLength(text);
  if (bytes > MAX_CONFIG_BYTES) throw new Invalid(`is ${bytes} bytes; use at most ${MAX_CONFIG_BYTES}`);
  let config: unknown;
  try {
    const control = text.search(/(?!^\ufeff)(?![\t\n\r\x85])[\p{Cc}\ufeff\ufffe\uffff]/u);
    if (control >= 0) throw new YamlFault('this is a control character; remove it', control);
    const { value, tree } = parseConfig(text);
    checkTabs(text, tree);
    config = value ?? {};
  } catch (error) {
    if (!(error instanceof YamlFault)) throw error;
    const { line, column } = error.placeIn(text);
    const cause = error.message.replace(/^invalid YAML: /, '');
    throw new Invalid(`is not valid YAML at line ${line}, column ${column}: ${cause}`);
  }
  return isRecord(config) ? config : fail('the file', 'must be a mapping, such as "scrape_configs: []"');
}

interface ConfigVerdict {
  /** Why Prometheus would not start, as far as we can tell without it. */
  readonly problem?: string;
  /** Whether it asks for the names of Prometheus 2. */
  readonly legacyNames?: boolean;
}

/** Checks `config` with these `jobs` added. */
export function checkConfig(
  config: string | Mapping,
  jobs: readonly object[],
  regexes: RegexChecker,
): ConfigVerdict {
  try {
    const given = typeof config === 'string' ? read(config) : config;
    checkContents(
      { ...given, scrape_configs: [...list('scrape_configs', given.scrape_configs), ...jobs] },
      regexes,
    );
    return { legacyNames: dig(given, 'global', 'metric_name_validation_scheme') === 'legacy' };
  } catch (error) {
    if (error instanceof Invalid) return { problem: error.message };
    throw error;
  }
}
