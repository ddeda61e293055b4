// Compiled by a test, never run. An expected error that does not occur is itself an error.
import type { App } from 'cdk8s';
import { OperatorChart } from 'cdk8s-operator-kit/constructs';
import { runPass } from 'cdk8s-operator-kit/testing';
import * as tuned from './tuned.js';
import {
  access,
  ConfigMap,
  defineConnection,
  defineController,
  defineKind,
  Deployment,
  Pod,
  progressing,
  ready,
  Secret,
  Service,
  waiting,
  z,
} from 'cdk8s-operator-kit';

const Site = defineKind({
  group: 'test.opkit.dev',
  version: 'v1',
  kind: 'Site',
  spec: z.object({ port: z.int().default(80), title: z.string().optional() }),
  status: z.object({ url: z.string().optional() }),
});

defineController(Site, {
  uses: {
    maps: access(ConfigMap, 'read'),
    apps: access(Deployment, 'read', 'patch'),
    made: access(Service, 'create'),
    secrets: access(Secret, 'read'),
  },
  async reconcile(self, uses, pass) {
    const { maps, apps, made, secrets } = uses;
    const map = maps.get('settings');
    const app = apps.get('web');
    if (!map || !app) return waiting('Missing');
    await apps.edit(app, (draft) => (draft.spec!.replicas = self.spec.port));
    await apps.edit(
      app,
      ({ spec }) => (spec!.template.spec!.containers[0]!.resources = { limits: { cpu: 1 } }),
    );
    await made.create({ metadata: { name: 'web' }, spec: { ports: [{ port: self.spec.port }] } });
    pass.log.info((await secrets.get('login'))?.data?.user ?? '');

    // @ts-expect-error: the kind is not declared
    void uses.pods;
    // @ts-expect-error: only read is declared
    await maps.edit(map, () => undefined);
    // @ts-expect-error: only read is declared
    await maps.create({ metadata: { name: 'more' } });
    // @ts-expect-error: delete is not declared
    await apps.delete(app);
    // @ts-expect-error: read is not declared
    made.get('web');
    // @ts-expect-error: cached objects cannot be changed
    app.spec!.replicas = 3;
    // @ts-expect-error: nor can the resource
    self.spec.port = 1;
    // @ts-expect-error: a list of Secrets has no data
    void secrets.list()[0]?.data;
    // @ts-expect-error: an imperative controller has no children
    pass.child(ConfigMap, 'settings');
    return ready({ url: 'http://web' });
  },
});

defineController(Site, {
  owns: [ConfigMap],
  render(_scope, self, _uses, pass) {
    // @ts-expect-error: the kind is not owned
    pass.child(Deployment, 'web');
    // @ts-expect-error: a field with no default may be absent
    void self.spec.title.length;
    return { url: pass.child(ConfigMap, 'web')?.data?.url };
  },
});

// @ts-expect-error: status has the wrong type
defineController(Site, { owns: [], render: () => ({ url: 1 }) });
// @ts-expect-error: a verb that does not exist
access(ConfigMap, 'escalate');
// @ts-expect-error: render needs "owns"
defineController(Site, { render: () => undefined });
// @ts-expect-error: it needs render or reconcile
defineController(Site, {});
// @ts-expect-error: only render has children
defineController(Site, { owns: [ConfigMap], reconcile: () => undefined });

const counter = defineConnection({
  flags: { start: z.coerce.number() },
  open: ({ flags }) => ({ next: () => flags.start + 1 }),
});

defineController(Site, {
  owns: [Secret],
  uses: { counter, pods: access(Pod, 'read', 'logs').changes((pod) => pod.status?.phase) },
  render: (_scope, _self, _uses, pass) =>
    progressing('Starting', '', { url: pass.generated('login', 'url') }),
  async reconcile(_self, { counter, pods }, pass) {
    const [pod] = pods.list();
    await pass.writeStatus({ url: counter.next().toFixed() + (await pods.logs(pod!)) });
    // @ts-expect-error: status has no such field
    await pass.writeStatus({ uri: '' });
    // @ts-expect-error: exec is not declared
    await pods.exec(pod!, ['true']);
  },
  status: (_self, report) => ({ url: report.status?.url }),
});

export function settings(app: App) {
  const props = { operator: tuned.operator, image: 'i' };
  const resource = { metadata: { name: 'a' }, spec: {} };
  const token = { secret: 'a', key: 'b' };
  new OperatorChart(app, 'a', { ...props, settings: { copies: 2, tier: 'large', 'api-token': token } });
  // @ts-expect-error There is no such setting.
  new OperatorChart(app, 'b', { ...props, settings: { copes: 2 } });
  // @ts-expect-error It is not one of the choices.
  new OperatorChart(app, 'c', { ...props, settings: { tier: 'huge' } });
  // @ts-expect-error It is a number.
  return runPass(tuned.controller, { resource, settings: { copies: 'two' } });
}
