import { cached } from './cached.js';
import { MAX_CONFIG_MAP_BYTES, quoted, repeats, type Problem } from '../workload/problems.js';
import { imageOf } from '../workload/workload.js';
import { badTemplate } from './alert-template.js';
import { checkConfig } from './check-config.js';
import { RegexChecker } from './check-regex.js';
import { additionsOf, defaultConfig, rulesFile } from './prometheus-config.js';
import { badDuration, badLabelNames, badMetricName, badUrl, milliseconds } from './prometheus-values.js';
import { badExpression } from './promql.js';
import type { PrometheusProps, RemoteWrite, RuleGroup } from './props.js';
import { toYaml } from './yaml-text.js';

const MAX_PROBLEMS = 100;

// Prometheus sets these itself, and does not start if one is given.
const reservedHeader =
  /^(authorization|host|connection|keep-alive|user-agent|(accept|content)-encoding|content-(length|type)|(proxy|www)-authenticate|proxy-authorization|x-prometheus-remote-(read|write)-version|x-amz-(date|security-token|content-sha256))$/i;

/** The problems under `path`, from what is wrong with each of its fields. */
function at(path: string, fields: Record<string, string | false | undefined>): Problem[] {
  return Object.entries(fields).flatMap(([field, message]) =>
    message ? { path: field ? `${path}.${field}` : path, message } : [],
  );
}

function badLabels(labels: object = {}, legacy: boolean): string | undefined {
  return '__name__' in labels
    ? 'has the name "__name__", which only record sets'
    : badLabelNames(labels, legacy);
}

function groupProblems(path: string, group: RuleGroup, legacy: boolean, regexes: RegexChecker): Problem[] {
  return [
    ...at(path, {
      name: !group.name && 'is empty',
      interval: badDuration(group.interval),
      query_offset: badDuration(group.query_offset),
      limit: !Number.isSafeInteger(group.limit ?? 0) && 'must be a whole number',
      labels: badLabels(group.labels, legacy),
    }),
    ...group.rules.flatMap((rule, index) => ruleProblems(`${path}.rules[${index}]`, rule, legacy, regexes)),
  ];
}

function ruleProblems(
  path: string,
  rule: RuleGroup['rules'][number],
  legacy: boolean,
  regexes: RegexChecker,
): Problem[] {
  const { alert, record, labels = {}, annotations = {} } = rule;
  const badWait = (time?: string): string | undefined =>
    record && milliseconds(time) ? 'is only for alerts; remove it' : badDuration(time);
  const templates = (name: string, texts: Readonly<Record<string, string>>): Problem[] =>
    Object.entries(texts).flatMap(([key, text]) =>
      at(`${path}.${name}`, { [key]: alert && badTemplate(text) }),
    );
  return [
    ...at(path, {
      '': !alert === !record && 'must have either alert or record',
      record: record && badMetricName(record, legacy),
      expr: badExpression(rule.expr, regexes),
      for: badWait(rule.for),
      keep_firing_for: badWait(rule.keep_firing_for),
      labels: badLabels(labels, legacy),
      annotations:
        record && Object.keys(annotations).length > 0
          ? 'is only for alerts; remove it'
          : badLabelNames(annotations, legacy),
    }),
    ...templates('labels', labels),
    ...templates('annotations', annotations),
  ];
}

function remoteWriteProblems(path: string, target: RemoteWrite): Problem[] {
  const header = Object.entries(target.headers ?? {}).find(
    ([name, value]) =>
      reservedHeader.test(name) ||
      !/^[-\w!#$%&'*+.^`|~]+$/.test(name) ||
      /(?![\t\x80-\x9f])\p{Cc}/u.test(value),
  );
  return at(path, {
    '':
      target.basicAuth && target.bearerTokenSecretRef && 'has basicAuth and bearerTokenSecretRef; remove one',
    url: /^https?:\/\/[^/]*@/.test(target.url) ? 'holds a user name; use basicAuth' : badUrl(target.url),
    headers:
      header && `has ${quoted(header[0])}, which Prometheus sets itself or HTTP cannot carry; remove it`,
  });
}

/** Nothing, if the files fit into their ConfigMap. The default config and indentation take less than is spare. */
function tooLarge(props: PrometheusProps): Problem | undefined {
  const { config = '', rules = [] } = props;
  const additions = additionsOf(props);
  // JSON is a little shorter than the YAML, and many times quicker to write.
  let bytes = Buffer.byteLength(config + JSON.stringify([rules, additions]));
  if (bytes <= MAX_CONFIG_MAP_BYTES) bytes = Buffer.byteLength(config + rulesFile(rules) + toYaml(additions));
  if (bytes <= MAX_CONFIG_MAP_BYTES) return undefined;
  const message = `come to at least ${bytes} bytes with the configuration; use at most ${MAX_CONFIG_MAP_BYTES}`;
  return { path: 'prometheus.rules', message };
}

export function prometheusProblems(props: PrometheusProps): Problem[] {
  const { config, scrapeConfigs, rules, externalLabels, remoteWrite, retention } = props;
  const isVersion2 = /:v?2\.\d[^/]*$/.test(imageOf(props, { image: 'any', tag: 'pinned' }));
  return remembered({ config, scrapeConfigs, rules, externalLabels, remoteWrite, retention }, isVersion2);
}

// The webhook and every pass ask again, and thousands of rules take seconds.
const remembered = cached((props: PrometheusProps, isVersion2: boolean) =>
  findProblems(props, isVersion2).slice(0, MAX_PROBLEMS),
);

function findProblems(props: PrometheusProps, isVersion2: boolean): Problem[] {
  const { config = '', rules = [], remoteWrite = [], scrapeConfigs = [] } = props;
  const regexes = new RegexChecker();
  const { problem, legacyNames = false } = checkConfig(
    config.trim() ? config : defaultConfig(),
    scrapeConfigs,
    regexes,
  );
  const legacy = isVersion2 || legacyNames;
  const oversize = tooLarge(props);
  if (oversize) return problem ? at('prometheus', { config: problem }) : [oversize];
  return [
    ...at('prometheus', {
      config: problem,
      retention: badDuration(props.retention),
      externalLabels: badLabelNames(props.externalLabels, legacy),
    }),
    ...repeats(
      'prometheus.rules',
      'name',
      rules.map(({ name }) => name),
    ),
    ...rules.flatMap((group, index) => groupProblems(`prometheus.rules[${index}]`, group, legacy, regexes)),
    ...remoteWrite.flatMap((target, index) =>
      remoteWriteProblems(`prometheus.remoteWrite[${index}]`, target),
    ),
    ...remoteWrite.flatMap((target, index) =>
      at(`prometheus.remoteWrite[${index}]`, {
        '':
          remoteWrite.slice(0, index).some((other) => JSON.stringify(other) === JSON.stringify(target)) &&
          'repeats an earlier item; remove it',
      }),
    ),
  ];
}
