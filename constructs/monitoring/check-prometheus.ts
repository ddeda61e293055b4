// Only what is cheap to tell, and what promtool does not see: flags, and mistakes that it lets through.
import { isQuantity, parseQuantity } from '../../src/kube/quantity.js';
import { MAX_CONFIG_MAP_BYTES, quoted, type Problem } from '../workload/problems.js';
import { cached } from './cached.js';
import { badConfig } from './check-config.js';
import { additionsOf, rulesFile } from './prometheus-config.js';
import { badDuration, badUrl } from './prometheus-values.js';
import { badExpression } from './promql.js';
import type { Endpoint, PrometheusProps, RemoteWrite } from './props.js';
import { toYaml } from './yaml-text.js';

const MAX_PROBLEMS = 100;

/** The problems under `path`, from what is wrong with each of its fields. */
function at(path: string, fields: Record<string, string | false | undefined>): Problem[] {
  return Object.entries(fields).flatMap(([field, message]) =>
    message ? { path: field ? `${path}.${field}` : path, message } : [],
  );
}

function endpointProblems(path: string, { url, basicAuth, bearerTokenSecretRef }: Endpoint): Problem[] {
  return at(path, {
    '': basicAuth && bearerTokenSecretRef && 'has basicAuth and bearerTokenSecretRef; remove one',
    url: /^https?:\/\/[^/]*@/.test(url) ? 'holds a user name; use basicAuth' : badUrl(url),
  });
}

function remoteWriteProblems(target: RemoteWrite, index: number, all: readonly RemoteWrite[]): Problem[] {
  const path = `prometheus.remoteWrite[${index}]`;
  const header = Object.entries(target.headers ?? {}).find(
    ([name, value]) => !/^[-\w!#$%&'*+.^`|~]+$/.test(name) || /(?![\t\x80-\x9f])\p{Cc}/u.test(value),
  );
  const isRepeat = all.slice(0, index).some((other) => JSON.stringify(other) === JSON.stringify(target));
  return [
    ...endpointProblems(path, target),
    ...at(path, {
      '': isRepeat && 'repeats an earlier item; remove it',
      headers: header && `has ${quoted(header[0])}, whose name or value HTTP cannot carry; remove it`,
    }),
  ];
}

function alertmanagerProblems(target: Endpoint, index: number): Problem[] {
  const path = `prometheus.alertmanagers[${index}]`;
  return [
    ...endpointProblems(path, target),
    ...at(path, { url: /[?#]/.test(target.url) && 'has a query or a fragment; remove it' }),
  ];
}

/** Nothing, if the files fit into their ConfigMap or Secret. The default config and indentation take less than is spare. */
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
  const { config, scrapeConfigs, rules, externalLabels, remoteWrite = [], alertmanagers = [] } = props;
  const { retention, retentionSize } = props;
  const problems = [
    ...at('prometheus', {
      retention: retention !== undefined && badDuration(retention),
      retentionSize:
        retentionSize !== undefined &&
        !(isQuantity(retentionSize) && parseQuantity(retentionSize) >= 2 ** 20) &&
        'must be a quantity of at least 1Mi, such as 5Gi',
    }),
    ...remoteWrite.flatMap(remoteWriteProblems),
    ...alertmanagers.flatMap(alertmanagerProblems),
  ];
  // The files cannot be written from a URL that does not parse.
  if (problems.length > 0) return problems;
  return fileProblems({ config, scrapeConfigs, rules, externalLabels, remoteWrite, alertmanagers });
}

// The webhook and every pass ask again, and thousands of rules take a second.
const fileProblems = cached((props: PrometheusProps): Problem[] => {
  const { config = '', rules = [] } = props;
  const inConfig = at('prometheus', { config: config.trim() && badConfig(config) });
  const oversize = tooLarge(props);
  if (oversize) return inConfig.length > 0 ? inConfig : [oversize];
  const inRules = rules.flatMap((group, groupIndex) =>
    group.rules.flatMap(({ expr }, index) =>
      at(`prometheus.rules[${groupIndex}].rules[${index}]`, { expr: badExpression(expr) }),
    ),
  );
  return [...inConfig, ...inRules].slice(0, MAX_PROBLEMS);
});
