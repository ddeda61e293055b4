import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

// `npm test` needs only Node and the control plane's programs, and ends within five minutes on two cores.
// Of the cluster files it runs just these:
const mainJob = [
  'test/constructs/operator/install.cluster.test.ts',
  'test/operators/elasticsearch/{own-cluster,existing-cluster}.cluster.test.ts',
  'test/runtime/pass/declarative.cluster.test.ts',
];
// Of the unit files it runs all but these, which are slow, or need another program or another project's CRDs:
const heavyUnits = [
  'test/manifests/remote.test.ts',
  'test/constructs/backup/**/*.test.ts',
  'test/check/{command,schemas}.test.ts',
  'test/cli/{commands,heap,image,import,scaffold-tests,synth}.test.ts',
  'test/fuzz/*.test.ts',
  'test/limits/limits.test.ts',
  'test/constructs/monitoring/{grafana-password,promtool-script}.test.ts',
  'test/operators/self-monitoring/self-monitoring.test.ts',
  'test/docs/code.test.ts',
  'test/constructs/workload/redis-modules.test.ts',
  'test/runtime/manager/flags.test.ts',
  'test/control-plane/binaries.test.ts',
  'test/upgrade/backups.test.ts',
];
// `npm run test:all` runs the rest. It repeats these, as `npm test` makes do without other projects' real CRDs:
const withRealCrds = mainJob.slice(0, 2);
// `npm run test:compat` runs what can differ on an older Kubernetes: apply and drift, CRDs, install and admission.
const compat = [
  'test/apply/apply.cluster.test.ts',
  'test/constructs/operator/install.cluster.test.ts',
  'test/converge/{changes,drift}.cluster.test.ts',
  'test/kind/**/*.cluster.test.ts',
  'test/runtime/webhooks/admission.cluster.test.ts',
];

const cluster = 'test/**/*.cluster.test.ts';
// These install the package outside the checkout, so they need npm's registry as well as a control plane.
const packaged = 'test/**/*.package.test.ts';
const units = { include: ['test/**/*.test.ts'], exclude: [cluster, packaged] };

/** The files of each project, by the suite that the npm script names. A plain `vitest run PATH` finds any file. */
const suites: Record<string, Record<string, object>> = {
  any: { unit: units, cluster: { include: [cluster] }, package: { include: [packaged] } },
  quick: {
    unit: { ...units, exclude: [...units.exclude, ...heavyUnits] },
    // With no download, and with nothing demanded that only this project's own CI is sure to have.
    cluster: { include: mainJob, env: { OPKIT_CRD_MIRROR: 'off', CI: '' } },
  },
  rest: {
    unit: { ...units, include: heavyUnits },
    cluster: { include: [cluster], exclude: mainJob.filter((file) => !withRealCrds.includes(file)) },
    package: { include: [packaged] },
  },
  compat: { cluster: { include: compat } },
};

const globalSetup = 'test/support/global-setup.ts';
const settings: Record<string, object> = {
  cluster: { globalSetup },
  package: { globalSetup: [globalSetup, 'test/package/pack.ts'], testTimeout: 1_800_000 },
};

// Tests import the package by its name, as users do, and get the source.
const { paths } = JSON.parse(readFileSync(new URL('tsconfig.json', import.meta.url), 'utf8')).compilerOptions;
const alias = Object.keys(paths).map((name) => ({
  find: new RegExp(`^${name}$`),
  replacement: fileURLToPath(new URL(paths[name][0], import.meta.url)),
}));

/** Vitest starts with the largest files. The one that explores is small, and would run on alone at the end. */
class SlowestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number =>
      moduleId.endsWith('testing/reference-operators.cluster.test.ts') ? 0 : 1;
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  resolve: { alias },
  test: {
    // Timeouts only end a test that hangs. They are far above what a busy machine needs.
    testTimeout: 180_000,
    hookTimeout: 600_000,
    expect: { poll: { timeout: 60_000, interval: 100 } },
    // The control plane and kubectl are Go programs. Fewer collections and one thread each save processor time, and the
    // files that run side by side keep the cores busy.
    env: { GOGC: '400', GOMAXPROCS: '1' },
    // Each cluster file runs its own API server, and most of its time is spent waiting.
    maxWorkers: 3,
    sequence: { sequencer: SlowestFirst },
    projects: Object.entries(suites[process.env.OPKIT_SUITE ?? 'any']!).map(([name, files]) => ({
      extends: true,
      test: { name, ...settings[name], ...files },
    })),
  },
});
