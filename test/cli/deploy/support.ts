import { Testing } from 'cdk8s';
import { defineKind, defineOperator, z } from 'cdk8s-operator-kit';
import { OperatorChart } from 'cdk8s-operator-kit/constructs';
import { afterEach, beforeEach, vi } from 'vitest';
import { deploy, type DeployFlags } from '../../../cli/deploy/deploy.js';
import { useClient } from '../../apply/support.js';
import type { TestPlane } from '../../support/plane.js';
import { quiet } from '../support.js';

/** What the main.ts of an operator with one kind, Gadget, synthesizes. */
export function project(
  name: string,
  { group = name, spec = {}, ...props }: Record<string, any> = {},
): any[] {
  const kinds = [
    defineKind({ group: `${group}.example.com`, version: 'v1', kind: 'Gadget', spec: z.object(spec) }),
  ];
  const operator = defineOperator({ name, controllers: [], kinds });
  const chart = new OperatorChart(Testing.app(), 'operator', { operator, image: 'a:1', ...props });
  return JSON.parse(JSON.stringify(chart.toJson()));
}

export const crdIn = (objects: any[]) => objects.find(({ kind }) => kind === 'CustomResourceDefinition');

export function useDeploy(plane: TestPlane) {
  const client = useClient(plane);
  beforeEach(() => void quiet());
  afterEach(() => {
    vi.restoreAllMocks();
    vi.unstubAllEnvs();
    process.exitCode = undefined;
  });

  /** Gives each object's result. */
  async function deployed(objects: any[], flags: Partial<DeployFlags> = {}): Promise<any[]> {
    vi.spyOn(process.stdout, 'on').mockReturnThis();
    const printed = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
    try {
      await deploy(client(), objects, { image: 'a:1', output: 'json', ...flags });
      return JSON.parse(String(printed.mock.lastCall![0])).results;
    } finally {
      printed.mockRestore();
    }
  }
  const manager = (name: string) =>
    plane.request<any>(
      'GET',
      `/apis/apps/v1/namespaces/${name}-system/deployments/${name}-controller-manager`,
    );

  /** A Pod of the operator, with the status that a kubelet would give its container. */
  async function addPod(name: string, status: object) {
    const { metadata, spec } = (await manager(name)).spec.template;
    const pods = `/api/v1/namespaces/${name}-system/pods`;
    await plane.request('POST', pods, { metadata: { name: 'manager', labels: metadata.labels }, spec });
    const container = {
      name: 'manager',
      image: spec.containers[0].image,
      imageID: '',
      ready: false,
      restartCount: 0,
    };
    await plane.request('PATCH', `${pods}/manager/status`, {
      status: { containerStatuses: [{ ...container, ...status }] },
    });
  }
  return { client, deployed, manager, addPod };
}
