import { createHash } from 'node:crypto';
import {
  access,
  ConfigMap,
  defineController,
  defineKind,
  defineOperator,
  Deployment,
  Job,
  PersistentVolumeClaim,
  Secret,
  Service,
  StatefulSet,
  z,
} from 'cdk8s-operator-kit';
import { Manifest } from 'cdk8s-operator-kit/constructs';

const version = { group: 'shops.example.com', version: 'v1' };

/** Another operator answers it with a Secret of the same name. */
export const Certificate = defineKind({ ...version, kind: 'Certificate', spec: z.object({}) });

export const Shop = defineKind({
  ...version,
  kind: 'Shop',
  spec: z.object({
    /** Is in most children, and names one, so that each change also creates and prunes. */
    edit: z.int(),
    /** Each has a migration, which its app waits for. */
    release: z.int(),
    /** Names the claim, and the Service if there is a `nodePort`. */
    suffix: z.string(),
    nodePort: z.int().optional(),
    /** Each migration has a name of its own, instead of being recreated. */
    jobPerRelease: z.boolean(),
    /** The migration's Pods get the resource's annotations. */
    copiesAnnotations: z.boolean(),
    /** A report runs each minute. */
    scheduled: z.boolean(),
    /** A Deployment needs the Secret of a Certificate. */
    tls: z.boolean(),
    /** A StatefulSet that takes its claims with it. */
    database: z.boolean(),
  }),
  status: z.object({ report: z.string().optional() }),
});

/** The spec of a Shop with nothing optional, but for a Job with each release. */
export const plainTraits = {
  jobPerRelease: true,
  copiesAnnotations: false,
  scheduled: false,
  tls: false,
  database: false,
};

export const fingerprint = (password: string) => createHash('sha256').update(password).digest('hex');

const unjudged = { 'opkit.dev/ready': 'ignore' };
const volume = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };

function workload(app: string, container: object = {}) {
  const containers = [{ name: 'main', image: 'example.com/shop:1', ...container }];
  return {
    selector: { matchLabels: { app } },
    template: { metadata: { labels: { app } }, spec: { containers } },
  };
}

function job(task: string, annotations?: Record<string, string>) {
  const containers = [{ name: 'main', image: 'example.com/shop:1', args: [task] }];
  return {
    ttlSecondsAfterFinished: 0,
    template: { metadata: { annotations }, spec: { restartPolicy: 'Never', containers } },
  };
}

const controller = defineController(Shop, {
  owns: [Certificate, ConfigMap, Deployment, Job, PersistentVolumeClaim, Secret, Service, StatefulSet],
  uses: {
    secrets: access(Secret, 'read'),
    farewells: access(ConfigMap, 'read', 'create').matching('farewell'),
  },
  async render(scope, { metadata: { name, uid, annotations }, spec }, _uses, pass) {
    const password = pass.generated(`${name}-login`, 'password');
    const page = pass.child(ConfigMap, `${name}-page`)?.metadata.uid ?? 'none';
    // A test can hold or fail this, after the reads above and before any child is written.
    await pass.request({ path: '/version', query: { shop: name } });

    const named = (suffix: string, annotations?: Record<string, string>) => ({
      name: `${name}-${suffix}`,
      annotations,
    });
    const configMap = (suffix: string, data: Record<string, string>) =>
      new Manifest(scope, suffix, ConfigMap, { metadata: named(suffix), data });
    const edit = String(spec.edit);
    configMap('page', { edit });
    configMap('index', { page });
    configMap(`part-${edit}`, {});
    new Manifest(scope, 'claim', PersistentVolumeClaim, {
      metadata: named(`data-${spec.suffix}`, unjudged),
      spec: volume,
    });

    const login = new Manifest(scope, 'login', Secret, {
      metadata: named('login'),
      stringData: { password, edit },
    });
    const task = `migrate-${spec.release}`;
    const migration = new Manifest(scope, 'migration', Job, {
      metadata: spec.jobPerRelease ? named(task) : named('migrate', { 'opkit.dev/recreate': 'true' }),
      spec: job(task, spec.copiesAnnotations ? { ...annotations } : undefined),
    });
    pass.order([login, migration], configMap('app', { uid, task, login: fingerprint(password) }));

    if (spec.nodePort)
      new Manifest(scope, 'door', Service, {
        metadata: named(`door-${spec.suffix}`),
        spec: { type: 'NodePort', ports: [{ port: 80, nodePort: spec.nodePort }] },
      });
    if (spec.tls) {
      new Manifest(scope, 'certificate', Certificate, { metadata: named('tls'), spec: {} });
      new Manifest(scope, 'web', Deployment, {
        metadata: named('web', unjudged),
        spec: workload(`${name}-web`, { envFrom: [{ secretRef: { name: `${name}-tls` } }] }),
      });
    }
    if (spec.database)
      new Manifest(scope, 'database', StatefulSet, {
        metadata: named('database', unjudged),
        spec: {
          ...workload(`${name}-database`),
          serviceName: name,
          persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete' },
          volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: volume }],
        },
      });

    const last = spec.scheduled ? pass.schedule('* * * * *').last : undefined;
    const report = last && `report-${last.getTime() / 60_000}`;
    if (report) new Manifest(scope, 'report', Job, { metadata: named(report), spec: job(report) });
    return { report };
  },
  async finalize({ metadata: { name, uid } }, { farewells }) {
    const metadata = { name: `${name}-farewell-${uid}`, labels: { farewell: uid } };
    if (!farewells.get(metadata.name)) await farewells.create({ metadata });
  },
});

/** The operator of the generated histories. Each object of a Shop has its name, a dash and more. */
export const shops = defineOperator({ name: 'shops', controllers: [controller], kinds: [Certificate] });
