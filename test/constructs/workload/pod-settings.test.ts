import { Chart, Testing } from 'cdk8s';
import { ConfigMap } from 'cdk8s-operator-kit';
import {
  GitSync,
  MonitoringStack,
  OperatorChart,
  RedisServer,
  type PodSettings,
} from 'cdk8s-operator-kit/constructs';
import { describe, expect, test } from 'vitest';
import { podProblems } from '../../../constructs/workload/pod-settings.js';
import { operator } from '../../../operators/operator.js';

const inChart = (add: (chart: Chart) => unknown) => {
  const chart = new Chart(Testing.app(), 'chart', { namespace: 'team' });
  add(chart);
  return chart;
};
const off = { enabled: false };
const charts: Record<string, (pods: PodSettings) => Chart> = {
  manager: (pods) => new OperatorChart(Testing.app(), 'chart', { operator, image: 'a:1', ...pods }),
  'Git sync': (pods) =>
    inChart(
      (chart) =>
        new GitSync(chart, 'a', {
          repository: 'https://example.com/a',
          image: 'a:1',
          kinds: [ConfigMap],
          ...pods,
        }),
    ),
  Redis: (pods) =>
    inChart(
      (chart) =>
        new RedisServer(chart, 'a', { name: 'a', passwordSecretRef: { name: 'a', key: 'a' }, ...pods }),
    ),
  Prometheus: (pods) =>
    inChart((chart) => new MonitoringStack(chart, 'a', { name: 'a', prometheus: pods, grafana: off })),
  Grafana: (pods) =>
    inChart((chart) => new MonitoringStack(chart, 'a', { name: 'a', prometheus: off, grafana: pods })),
};

describe.each(Object.entries(charts))('%s', (_name, chartWith) => {
  const template = (pods: PodSettings) =>
    chartWith(pods)
      .toJson()
      .find(({ spec }) => spec?.template).spec.template;

  test('takes every setting, and keeps the rest', () => {
    const placement = {
      nodeSelector: { pool: 'system' },
      tolerations: [{ key: 'dedicated', operator: 'Exists' }],
      affinity: {
        podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: 'zone' }] },
      },
      priorityClassName: 'high',
    };
    const podAnnotations = { 'example.com/Team': 'a' };
    const { metadata, spec } = template({});
    expect(
      template({ ...placement, podAnnotations, imagePullSecrets: [{ name: 'one' }, { name: 'two' }] }),
    ).toEqual({
      metadata: { ...metadata, annotations: { ...metadata.annotations, ...podAnnotations } },
      spec: { ...spec, ...placement, imagePullSecrets: [{ name: 'one' }, { name: 'two' }] },
    });
  });

  test('a pull secret that is only a name is refused with the right form', () => {
    expect(() => template({ imagePullSecrets: ['one' as any] })).toThrow(
      'imagePullSecrets[0] has no name; write it as {',
    );
  });

  test('empty settings change nothing', () => {
    const empty = { nodeSelector: {}, tolerations: [], affinity: {}, podAnnotations: {}, platformIds: false };
    expect(template(empty)).toStrictEqual(template({}));
  });

  test('with platformIds it names no user or group, and is still not root', () => {
    expect(JSON.stringify(template({}))).toContain('"runAsUser"');
    const free = template({ platformIds: true });
    expect(JSON.stringify(free)).not.toMatch(/"(runAsUser|runAsGroup|fsGroup)"/);
    expect(free.spec.securityContext).toMatchObject({
      runAsNonRoot: true,
      seccompProfile: { type: 'RuntimeDefault' },
    });
  });

  test('a setting that no Pod could have is refused with its place', () => {
    expect(() => template({ tolerations: [{ value: 'gpu' }] })).toThrow('tolerations[0] has no key');
  });
});

test.each([
  [
    {
      podAffinity: {
        preferredDuringSchedulingIgnoredDuringExecution: [
          { weight: 0, podAffinityTerm: { topologyKey: 'a' } },
        ],
      },
    },
    'is 0; use 1 to 100',
  ],
  [
    {
      podAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: [
          {
            topologyKey: 'a',
            labelSelector: { matchExpressions: [{ key: 'a', operator: 'Gt', values: ['1'] }] },
          },
        ],
      },
    },
    'has the operator "Gt"; use one of In,',
  ],
  [
    { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [] } } },
    'is empty',
  ],
  [
    {
      nodeAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: {
          nodeSelectorTerms: [{ matchFields: [{ key: 'name', operator: 'In', values: ['a'] }] }],
        },
      },
    },
    'use the key metadata.name',
  ],
])("an affinity that Kubernetes' schema takes and no Pod may have is refused: %#", (affinity, message) => {
  expect(podProblems('', { affinity })).toMatchObject([{ message: expect.stringContaining(message) }]);
});
