import querystring from 'node:querystring';
import { isAlias, isMap, isScalar, isSeq, visit, YAMLMap, type Document, type ScalarTag } from 'yaml';
import { escapeForGo } from '../../src/util/go-yaml.js';
import { cached } from './cached.js';
import { readYaml, type YamlDocument } from '../../src/util/yaml/read.js';
import { plainScalar } from '../../src/util/yaml/scalar.js';
import type { SecretKey } from '../workload/workload.js';
import type { Endpoint, PrometheusProps, RuleGroup } from './props.js';
import { ports } from './service.js';
import { toYaml } from './yaml-text.js';

export const configDir = '/etc/prometheus';
export const secretsDir = '/etc/prometheus-secrets';

// Twice what the largest config has, if it is written in the usual way.
const MAX_CONFIG_TOKENS = 120_000;

/** Reads every scalar as the text that was typed, so that `010` or `on` is written back unchanged. */
export function parseConfig(text: string): YamlDocument {
  // Like Prometheus, this takes these for line ends too, and reads only the first document.
  const [first] = readYaml(text.replace(/\r(?!\n)|[\x85\u2028\u2029]/g, '\n'), {
    maxTokens: MAX_CONFIG_TOKENS,
  });
  return first!;
}

/** The job for the Pods or the Services that carry `prometheus.io/scrape: "true"`. It sends no credentials. */
function annotatedJob(kind: 'pod' | 'service', namespace: string | undefined): object {
  const annotation = (name: string): string => `__meta_kubernetes_${kind}_annotation_prometheus_io_${name}`;
  const copy = (from: string, to: string, regex = '(.+)'): object => ({
    source_labels: [from],
    regex,
    target_label: to,
  });
  return {
    job_name: `kubernetes-${kind}s`,
    kubernetes_sd_configs: [
      {
        // Before 2.35, Prometheus asks for a version of EndpointSlices that no cluster serves any more.
        role: kind === 'pod' ? 'pod' : 'endpoints',
        namespaces: namespace ? { names: [namespace] } : { own_namespace: true },
      },
    ],
    relabel_configs: [
      { source_labels: [annotation('scrape')], regex: 'true', action: 'keep' },
      { source_labels: ['__meta_kubernetes_pod_phase'], regex: 'Pending|Succeeded|Failed', action: 'drop' },
      { source_labels: ['__meta_kubernetes_pod_container_init'], regex: 'true', action: 'drop' },
      copy(annotation('scheme'), '__scheme__', '(https?)'),
      copy(annotation('path'), '__metrics_path__'),
      {
        source_labels: ['__address__', annotation('port')],
        regex: String.raw`(\[.+\]|[^:]+)(?::\d+)?;(\d+)`,
        replacement: '$1:$2',
        target_label: '__address__',
      },
      copy('__meta_kubernetes_namespace', 'namespace'),
      copy('__meta_kubernetes_pod_name', 'pod'),
      ...(kind === 'service' ? [copy('__meta_kubernetes_service_name', 'service')] : []),
    ],
  };
}

function defaultConfig(namespace?: string): Record<string, unknown> {
  return {
    global: { scrape_interval: '15s', evaluation_interval: '15s' },
    scrape_configs: [
      { job_name: 'prometheus', static_configs: [{ targets: [`localhost:${ports.prometheus}`] }] },
      annotatedJob('pod', namespace),
      annotatedJob('service', namespace),
    ],
  };
}

/** The Secret keys that the endpoints name. Each is mounted as `NAME/KEY` under `secretsDir`. */
export function secretsOf({ remoteWrite = [], alertmanagers = [] }: PrometheusProps): SecretKey[] {
  const all = [...remoteWrite, ...alertmanagers]
    .flatMap((target) => [
      target.basicAuth?.passwordSecretRef,
      target.bearerTokenSecretRef,
      target.caSecretRef,
    ])
    .filter((ref) => ref !== undefined);
  return [...new Map(all.map((ref) => [`${ref.name}/${ref.key}`, ref])).values()];
}

function credentialsOf({ basicAuth, bearerTokenSecretRef, caSecretRef }: Endpoint): object {
  const file = ({ name, key }: SecretKey): string => `${secretsDir}/${name}/${key}`;
  return {
    basic_auth: basicAuth && {
      username: basicAuth.username,
      password_file: file(basicAuth.passwordSecretRef),
    },
    authorization: bearerTokenSecretRef && { credentials_file: file(bearerTokenSecretRef) },
    tls_config: caSecretRef && { ca_file: file(caSecretRef) },
  };
}

function alertmanagerConfig(endpoint: Endpoint): object {
  const { protocol, host, pathname } = new URL(endpoint.url);
  return {
    scheme: protocol.slice(0, -1),
    path_prefix: querystring.unescape(pathname),
    static_configs: [{ targets: [host] }],
    ...credentialsOf(endpoint),
  };
}

/** What the props add to the configuration, in its own spelling. */
export function additionsOf(props: PrometheusProps): Record<string, unknown> {
  const { externalLabels = {}, rules = [], scrapeConfigs = [], remoteWrite = [], alertmanagers = [] } = props;
  // Prometheus expands environment variables in these values, and reads $$ as $.
  const labels = Object.entries(externalLabels).map(
    ([name, value]) => [name, value.split('$').join('$$')] as const,
  );
  const targets = remoteWrite.map((each) => ({
    url: each.url,
    headers: each.headers,
    ...credentialsOf(each),
  }));
  return {
    ...(labels.length > 0 && { global: { external_labels: Object.fromEntries(labels) } }),
    ...(rules.length > 0 && { rule_files: [`${configDir}/rules.yml`] }),
    ...(scrapeConfigs.length > 0 && { scrape_configs: scrapeConfigs }),
    ...(targets.length > 0 && { remote_write: targets }),
    ...(alertmanagers.length > 0 && { alerting: { alertmanagers: alertmanagers.map(alertmanagerConfig) } }),
  };
}

function isNull(node: unknown): boolean {
  return isScalar(node) ? node.type === 'PLAIN' && plainScalar(String(node.value)) === null : !node;
}

/** Joins mappings and lists, and lets a scalar of `from` win. A section of the wrong type stays, for promtool to refuse. */
function merge(document: Document, into: YAMLMap, from: YAMLMap): void {
  for (const { key, value } of from.items) {
    let present = into.get(key, true) as unknown;
    // A copy, or the addition would also show wherever else the anchor is used.
    if (isAlias(present))
      present = Object.assign(present.resolve(document)?.clone() ?? {}, { anchor: undefined });
    if (isMap(present) && isMap(value)) merge(document, present, value);
    else if (isSeq(present) && isSeq(value)) present.items.push(...value.items);
    else if (isScalar(value) || isNull(present)) present = value;
    into.set(key, present);
  }
}

const missingValue: ScalarTag = {
  tag: 'tag:yaml.org,2002:null',
  default: true,
  identify: (value) => value === null,
  resolve: () => null,
  stringify: () => 'null',
};

// Every pass renders these, and the YAML library takes a second over a megabyte.
export const rulesFile = cached((groups: readonly RuleGroup[]) => toYaml({ groups }));

const configFile = cached((given: string, additions: object, namespace: string | undefined) => {
  const config = given.trim() ? given : toYaml(defaultConfig(namespace));
  if (Object.keys(additions).length === 0) return config;
  const document: Document = parseConfig(config).tree;
  // The schema that keeps scalars as typed cannot write the missing value in `{a}`.
  document.schema.tags = [...document.schema.tags, missingValue];
  // It may hold nothing but comments.
  const contents = isMap(document.contents) ? document.contents : (document.contents = new YAMLMap());
  const [added] = readYaml(toYaml(additions));
  merge(document, contents, added!.tree.contents as YAMLMap);
  visit(document, {
    // The library would write `{a: , b: c}` with `a:,`, which Go reads as one word.
    Map(_, { flow, items }) {
      for (const pair of flow ? items.slice(0, -1) : [])
        if (isScalar(pair.value) && pair.value.type === 'PLAIN' && pair.value.value === '')
          pair.value.value = 'null';
    },
  });
  return escapeForGo(document.toString({ lineWidth: 0, doubleQuotedAsJSON: true }));
});

/** The files of `configDir`. A given `config` is passed on byte for byte unless there is something to add. */
export function prometheusFiles(props: PrometheusProps, namespace?: string): Record<string, string> {
  return {
    'prometheus.yml': configFile(props.config ?? '', additionsOf(props), namespace),
    ...(props.rules?.length && { 'rules.yml': rulesFile(props.rules) }),
  };
}
