// Written against the release, and built with it too, so it may use nothing newer.
import { randomBytes } from 'node:crypto';
import {
  ConfigMap,
  defineController,
  defineKind,
  defineOperator,
  Deployment,
  Job,
  PersistentVolumeClaim,
  Secret,
  z,
} from 'cdk8s-operator-kit';
import { Manifest } from 'cdk8s-operator-kit/constructs';

const Shop = defineKind({
  group: 'upgrade.example.com',
  version: 'v1',
  kind: 'Shop',
  spec: z.object({
    greeting: z.string().default('hello'),
    /** Adds a field to each child that can change, and one more child. */
    extra: z.boolean().default(true),
  }),
});

const controller = defineController(Shop, {
  owns: [ConfigMap, Secret, Deployment, Job, PersistentVolumeClaim],
  render(scope, { metadata: { name }, spec: { greeting, extra } }, _uses, pass) {
    const more = extra ? { extra: 'yes' } : undefined;
    const metadata = { name, labels: { greeting, ...more } };
    const password = pass.child(Secret, name)?.data?.password ?? btoa(randomBytes(12).toString('hex'));
    const container = { name: 'shop', image: 'example.com/shop:1' };

    new Manifest(scope, 'config', ConfigMap, { metadata, data: { greeting, ...more } });
    new Manifest(scope, 'secret', Secret, {
      metadata,
      data: { password },
      stringData: { greeting, ...more },
    });
    new Manifest(scope, 'data', PersistentVolumeClaim, {
      metadata,
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
    });
    new Manifest(scope, 'migrate', Job, {
      metadata,
      spec: { template: { spec: { restartPolicy: 'Never', containers: [container] } } },
    });
    const env = Object.entries({ greeting, ...more }).map(([name, value]) => ({ name, value }));
    const envFrom = [{ configMapRef: { name } }, { secretRef: { name } }];
    new Manifest(scope, 'server', Deployment, {
      metadata,
      spec: {
        selector: { matchLabels: { shop: name } },
        template: {
          metadata: { labels: { shop: name } },
          spec: { containers: [{ ...container, env, envFrom }], nodeSelector: more },
        },
      },
    });
    if (extra) new Manifest(scope, 'extra', ConfigMap, { metadata: { name: `${name}-extra` }, data: more });
  },
  finalize(_self, _uses, pass) {
    pass.log.info('Closed');
  },
});

export const operator = defineOperator({ name: 'shops', controllers: [controller] });
