import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { parseAllDocuments } from 'yaml';
import type { TestPlane } from '../../support/plane.js';

export const eckVersions = ['2.13.0', '3.5.0'] as const;
export const operatorUser = 'system:serviceaccount:opkit-system:opkit-controller-manager';

export const fixtureText = (name: string) =>
  readFileSync(new URL(`fixtures/${name}`, import.meta.url), 'utf8');
export const fixture = (name: string) =>
  parseAllDocuments(fixtureText(name)).map((document) => document.toJS());

export const both = (cpu: string, memory: string) => ({ requests: { cpu, memory }, limits: { cpu, memory } });

export function containerOf(cluster: any, nodeSet: string) {
  const { podTemplate } = cluster.spec.nodeSets.find((each: any) => each.name === nodeSet);
  return podTemplate?.spec.containers.find((each: any) => each.name === 'elasticsearch');
}

/** A fresh namespace, with what a user and ECK would do in it. No ECK runs; `eck` plays its part. */
export async function createSite(plane: TestPlane) {
  const namespace = await plane.namespace('es');
  const collection = (apiVersion: string, kind: string, plural: string) => {
    const path = `/apis/${apiVersion}/namespaces/${namespace}/${plural}`;
    return {
      create: (name: string, spec: object) =>
        plane.request<any>('POST', path, { apiVersion, kind, metadata: { name }, spec }),
      get: (name: string) =>
        plane.request<any>('GET', `${path}/${name}`).catch((error) => {
          if (error.code !== 404) throw error;
        }),
      patch: (name: string, patch: object) => plane.request<any>('PATCH', `${path}/${name}`, patch),
      delete: (name: string) => plane.request('DELETE', `${path}/${name}`),
    };
  };
  const resources = collection('example.my.domain/v1', 'MyCustomResource1', 'mycustomresource1s');
  const clusters = collection('elasticsearch.k8s.elastic.co/v1', 'Elasticsearch', 'elasticsearches');
  const autoscalers = collection(
    'autoscaling.k8s.elastic.co/v1alpha1',
    'ElasticsearchAutoscaler',
    'elasticsearchautoscalers',
  );

  const core = `/api/v1/namespaces/${namespace}`;
  const labelsOf = (cluster: string) => ({ 'elasticsearch.k8s.elastic.co/cluster-name': cluster });
  const events = async (name: string) =>
    (await plane.request<any>('GET', `${core}/events?fieldSelector=involvedObject.name=${name}`)).items;

  /** The Ready condition, once it describes the latest spec. */
  const condition = async (name: string) => {
    const { metadata, status } = await resources.get(name);
    if (status?.observedGeneration !== metadata.generation) return undefined;
    return status.conditions.find((each: any) => each.type === 'Ready');
  };
  const settles = async (name: string, reason: string) => {
    await expect.poll(() => condition(name)).toMatchObject({ reason });
    return condition(name);
  };

  return {
    namespace,
    resources,
    clusters,
    autoscalers,
    condition,
    settles,
    events,
    core: (method: string, path: string, body?: object) =>
      plane.request<any>(method, `${core}/${path}`, body),
    kubectl: (args: string[], input?: string | object) =>
      plane.kubectl(['-n', namespace, ...args], { input }),
    resize: (name: string, size: object) => resources.patch(name, { spec: { elastic_configuration: size } }),
    autoscale: (name: string, roles: string[]) =>
      autoscalers.create('auto', {
        elasticsearchRef: { name },
        policies: [{ name: 'policy', roles, resources: { nodeCount: { min: 1, max: 3 } } }],
      }),

    /** Waits for a refusal in both the condition and an Event, and gives its message. */
    async refused(name: string, reason: string): Promise<string> {
      const { status, message } = await settles(name, reason);
      expect(status).toBe('False');
      await expect
        .poll(() => events(name))
        .toContainEqual(expect.objectContaining({ type: 'Warning', reason, message }));
      return message;
    },

    /** The operator's attempts to change an Elasticsearch here, dry runs included. */
    async writes() {
      return (await plane.auditLog()).filter(
        (entry) =>
          entry.user === operatorUser &&
          entry.namespace === namespace &&
          entry.resource === 'elasticsearches' &&
          !['get', 'list', 'watch'].includes(entry.verb),
      );
    },

    eck: {
      /** The claim of one node, such as `data-0`. */
      claim: (cluster: string, node: string, storage = '1Gi') =>
        plane.request<any>('POST', `${core}/persistentvolumeclaims`, {
          metadata: { name: `elasticsearch-data-${cluster}-es-${node}`, labels: labelsOf(cluster) },
          spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } },
        }),
      /** The Pod of one node, with the containers that the cluster's spec has now. */
      async pod(cluster: string, node: string, query = '') {
        const { nodeSets } = (await clusters.get(cluster)).spec;
        const { containers } = nodeSets.find(({ name }: any) => node.startsWith(`${name}-`)).podTemplate.spec;
        return plane.request<any>('POST', `${core}/pods${query}`, {
          metadata: { name: `${cluster}-es-${node}`, labels: labelsOf(cluster) },
          spec: { containers: containers.map((each: object) => ({ image: 'example.invalid/es', ...each })) },
        });
      },
      /** The StatefulSet of one nodeSet. */
      statefulSet(cluster: string, nodeSet: string, replicas: number) {
        const labels = labelsOf(cluster);
        const template = {
          metadata: { labels },
          spec: { containers: [{ name: 'a', image: 'example.invalid/es' }] },
        };
        return plane.request<any>('POST', `/apis/apps/v1/namespaces/${namespace}/statefulsets`, {
          metadata: { name: `${cluster}-es-${nodeSet}`, labels },
          spec: { replicas, selector: { matchLabels: labels }, serviceName: 'es', template },
        });
      },
      /** An Event about `object`. */
      event: ({ apiVersion, kind, metadata: { name, uid } }: any, reason: string, message: string) =>
        plane.request('POST', `${core}/events`, {
          metadata: { generateName: 'event-' },
          involvedObject: { apiVersion, kind, namespace, name, uid },
          type: 'Warning',
          reason,
          message,
        }),
      async report(name: string, phase: string, health: string, more: object = {}) {
        const observedGeneration = (await clusters.get(name)).metadata.generation;
        await clusters.patch(`${name}/status`, { status: { observedGeneration, phase, health, ...more } });
      },
      /** ECK updates the whole typed object: it adds empty fields, and takes over `nodeSets`. */
      async rewrite(name: string) {
        const cluster = await clusters.get(name);
        const tls = { certificate: {} };
        const service = { metadata: {}, spec: {} };
        Object.assign(cluster.spec, {
          auth: {},
          http: { service, tls },
          monitoring: { logs: {}, metrics: {} },
          transport: { service, tls: { ...tls, certificateAuthorities: {} } },
          updateStrategy: { changeBudget: {} },
        });
        cluster.metadata.annotations = {
          ...cluster.metadata.annotations,
          'eck.k8s.elastic.co/orchestration-hints': '{}',
        };
        for (const nodeSet of cluster.spec.nodeSets) {
          // ECK 2.13's schema has no such field, and drops it.
          nodeSet.resources ??= { limits: {}, requests: {} };
          nodeSet.podTemplate = {
            metadata: { creationTimestamp: null },
            spec: { containers: null },
            ...nodeSet.podTemplate,
          };
          for (const container of nodeSet.podTemplate.spec.containers ?? []) container.resources ??= {};
        }
        const path = `/apis/${cluster.apiVersion}/namespaces/${namespace}/elasticsearches/${name}`;
        await plane.request('PUT', `${path}?fieldManager=elastic-operator`, cluster);
      },
    },
  };
}
