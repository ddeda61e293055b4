// What the MonitorStack and Redis cluster tests share.
import { expect } from 'vitest';
import { operator } from '../../../operators/operator.js';
import {
  installDist,
  markReady,
  settles,
  startOperator,
  writesOf,
  type Account,
} from '../../support/operator.js';
import { usePlane } from '../../support/plane.js';

const groups = {
  statefulsets: 'apis/apps/v1',
  deployments: 'apis/apps/v1',
  cronjobs: 'apis/batch/v1',
  jobs: 'apis/batch/v1',
  roles: 'apis/rbac.authorization.k8s.io/v1',
  rolebindings: 'apis/rbac.authorization.k8s.io/v1',
  services: 'api/v1',
  configmaps: 'api/v1',
  secrets: 'api/v1',
  serviceaccounts: 'api/v1',
  persistentvolumeclaims: 'api/v1',
  pods: 'api/v1',
  monitorstacks: 'apis/monitoring.cillian.website/v1',
  redis: 'apis/testapp.timd.cn/v1',
};
type Resource = keyof typeof groups;
const kinds = { monitorstacks: 'MonitorStack', redis: 'Redis' };

export const decode = (text: string) => Buffer.from(text, 'base64').toString();

/** A control plane with `dist/` installed and the operator running as its ServiceAccount. */
export function useSite(resource: keyof typeof kinds) {
  const plane = usePlane({ audit: true });
  const site = {} as { account: Account; running: Awaited<ReturnType<typeof startOperator>> };
  const start = async () => {
    site.running = await startOperator(plane, operator, site.account, {
      args: [`--controllers=${kinds[resource].toLowerCase()}`],
    });
  };
  plane.beforeAll(async () => {
    site.account = await installDist(plane);
    if (plane.binaries.controllerManager) await plane.restartControllerManager();
    await plane.request('POST', '/apis/storage.k8s.io/v1/storageclasses', {
      metadata: { name: 'growing' },
      provisioner: 'example.com/none',
      allowVolumeExpansion: true,
    });
    await start();
  });

  /** A namespace of its own, which enforces the restricted profile, and the calls for the resource `name` in it. */
  async function place(name = 'demo') {
    const namespace = await plane.namespace();
    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
    await plane.request('PATCH', `/api/v1/namespaces/${namespace}`, { metadata: { labels } });
    const path = (of: Resource, item = '') =>
      `/${groups[of]}/namespaces/${namespace}/${of}${item && `/${item}`}`;
    const get = (of: Resource, item = '') => plane.request<any>('GET', path(of, item));
    const reaches = (reason?: string) => settles(plane, path(resource, name), reason);
    const children = async () => {
      const lists = (Object.keys(groups) as Resource[]).map((of) => get(of, '').catch(() => ({ items: [] })));
      return (await Promise.all(lists))
        .flatMap(({ kind, items }) =>
          items.map((item: any) => ({ ...item, kind: kind.replace(/List$/, '') })),
        )
        .filter(({ metadata }) => metadata.labels?.['opkit.dev/operator']);
    };
    return {
      namespace,
      path,
      get,
      reaches,
      children,
      names: async () => (await children()).map(({ kind, metadata }) => `${kind} ${metadata.name}`).sort(),
      patch: (of: Resource, item: string, body: object) => plane.request<any>('PATCH', path(of, item), body),
      remove: (of: Resource = resource, item = name) => plane.request('DELETE', path(of, item)),
      async create(spec: object, reason = 'Progressing') {
        const apiVersion = groups[resource].slice('apis/'.length);
        await plane.request('POST', path(resource), {
          apiVersion,
          kind: kinds[resource],
          metadata: { name },
          spec,
        });
        return reaches(reason);
      },
      async change(spec: object, reason = 'Progressing') {
        await plane.request('PATCH', path(resource, name), { spec });
        return reaches(reason);
      },
      async rollOut() {
        await site.running.settled();
        await markReady(plane, namespace);
        return reaches();
      },
      secret: (item: string, stringData: object) =>
        plane.request('POST', path('secrets'), { metadata: { name: item }, stringData }),
      /** Creates the Pod that a workload's controller would. */
      addPod: ({ metadata, spec: { template } }: any, suffix = '0') =>
        plane.request<any>('POST', path('pods'), {
          ...template,
          metadata: { ...template.metadata, name: `${metadata.name}-${suffix}` },
        }),
      /** Swaps a workload's claim for an emptyDir, as `kubectl edit` would. */
      async expectClaimPutBack(of: Resource, item: string) {
        const volumes = async () => (await get(of, item)).spec.template.spec.volumes;
        const before = await volumes();
        const at = before.findIndex(({ persistentVolumeClaim }: any) => persistentVolumeClaim);
        const value = { name: before[at].name, emptyDir: {} };
        await plane.request('PATCH', path(of, item), [
          { op: 'replace', path: `/spec/template/spec/volumes/${at}`, value },
        ]);
        await expect.poll(volumes).toEqual(before);
      },
      /** Restarts the operator, and expects it to find nothing to write. */
      async expectQuietRestart() {
        await site.running.settled();
        const before = await writesOf(plane, site.account, namespace);
        await site.running.stop();
        await start();
        await expect
          .poll(async () => (await fetch(`${site.running.manager.endpoints.health!.url}/readyz`)).ok)
          .toBe(true);
        await site.running.settled();
        expect((await writesOf(plane, site.account, namespace)).slice(before.length)).toEqual([]);
      },
    };
  }
  return { plane, site, place };
}

export type Place = Awaited<ReturnType<ReturnType<typeof useSite>['place']>>;

export const workloads = (here: Place) =>
  Promise.all([here.get('statefulsets', 'demo-prometheus'), here.get('deployments', 'demo-grafana')]);

export const readyOf = (object: any) => object.status.conditions.find((each: any) => each.type === 'Ready');
