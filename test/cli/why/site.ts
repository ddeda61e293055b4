// A control plane with the Task operator running, for the one test file that imports it.
import { defineOperator } from 'cdk8s-operator-kit';
import * as kinds from 'cdk8s-operator-kit/client';
import { afterAll, onTestFinished } from 'vitest';
import { installOperator, startOperator, until, type Account } from '../../support/operator.js';
import { usePlane } from '../../support/plane.js';
import { defineTask, whyReport, whyText } from './support.js';

export const plane = usePlane({ audit: true, controllerManager: false });
export const { Task, controller } = defineTask('test.example.com', 'busybox:1');
const operator = defineOperator({ name: 'tasks', controllers: [controller] });
export const namespace = 'default';
export const home = 'ops';
const flags = ['--leader-elect', '--metrics-bind-address=127.0.0.1:0'];
export let account: Account;
export let running: Awaited<ReturnType<typeof startOperator>>;
export let admin: kinds.Client;

plane.beforeAll(async () => {
  account = await installOperator(plane, operator, { namespace: home });
  await plane.request('POST', '/api/v1/namespaces/default/serviceaccounts', {
    metadata: { name: 'default' },
  });
  admin = kinds.connect({ kubeconfig: plane.kubeconfig });
  running = await startOperator(plane, operator, account, { args: flags });
});
afterAll(() => admin?.close());

export const lines = async (target: string, client = admin) => (await whyText(client, target)).split('\n');
export const causeOf = async (target: string) => (await whyReport(admin, target)).causes[0];

export async function create(name: string, spec: object, reason: string) {
  await admin.resource(Task).create({ metadata: { name }, spec });
  return reaches(name, reason);
}

export async function reaches(name: string, reason: string) {
  const tasks = admin.resource(Task);
  await until(async () => (await tasks.get(name)).status?.conditions?.some((each) => each.reason === reason));
  return tasks.get(name);
}

/** A user with a certificate, and `rules` in the resources' namespace. */
export async function user(name: string, rules: object[], more: object[] = []) {
  const rbac = 'rbac.authorization.k8s.io';
  const bindings = [{ namespace, role: name }, ...more] as { namespace: string; role: string }[];
  await admin.resource(kinds.Role).create({ metadata: { name }, rules: rules as never });
  for (const { namespace, role } of bindings) {
    await admin.resource(kinds.RoleBinding, namespace).create({
      metadata: { name },
      roleRef: { apiGroup: rbac, kind: 'Role', name: role },
      subjects: [{ apiGroup: rbac, kind: 'User', name }],
    });
  }
  const client = kinds.connect({ kubeconfig: await plane.kubeconfigForUser({ name }) });
  onTestFinished(() => client.close());
  await until(() => client.resource(Task).list());
  return client;
}
export const readsTasks = { apiGroups: [Task.group], resources: ['tasks'], verbs: ['get', 'list'] };
