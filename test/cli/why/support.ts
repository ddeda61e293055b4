import { ConfigMap, defineController, defineKind, Job, Secret, StatefulSet, z } from 'cdk8s-operator-kit';
import { Manifest } from 'cdk8s-operator-kit/constructs';
import type { Report } from '../../../cli/why/report.js';
import { why, type WhyOptions } from '../../../cli/why/why.js';
import type { Client } from '../../../src/client/client.js';

/** A kind that runs a shell script, and its controller. It does not declare `pods`, so its status names no cause. */
export function defineTask(group: string, image: string, kind = 'Task') {
  const Task = defineKind({
    group,
    version: 'v1',
    kind,
    shortNames: [`${kind[0]!.toLowerCase()}k`],
    spec: z.object({
      run: z.string().optional(),
      /** Runs as a Job, before the rest. */
      migrate: z.string().optional(),
      probe: z.string().optional(),
      /** The name of a Secret. */
      mount: z.string().optional(),
      /** The one key of its own Secret that the Pods get. */
      key: z.string().optional(),
      /** Goes into a ConfigMap. */
      colour: z.string().optional(),
    }),
  });
  const controller = defineController(Task, {
    owns: [StatefulSet, Job, ConfigMap, Secret],
    render(scope, { metadata: { name }, spec: { run, migrate, probe, mount, key, colour } }, _uses, pass) {
      if (colour) new Manifest(scope, 'config', ConfigMap, { metadata: { name }, data: { colour } });
      if (!run) return;
      new Manifest(scope, 'login', Secret, { metadata: { name }, stringData: { PASSWORD: password } });
      const pod = (script: string, more = {}) => ({
        terminationGracePeriodSeconds: 0,
        volumes: mount ? [{ name: 'secret', secret: { secretName: mount } }] : undefined,
        containers: [
          {
            name: 'main',
            image,
            command: ['sh', '-c', script],
            ...(key
              ? { env: [{ name: key, valueFrom: { secretKeyRef: { name, key } } }] }
              : { envFrom: [{ secretRef: { name } }] }),
            volumeMounts: mount ? [{ name: 'secret', mountPath: '/secret' }] : undefined,
            resources: { requests: { cpu: '10m' }, limits: { memory: '48Mi' } },
            terminationMessagePolicy: 'FallbackToLogsOnError',
            ...more,
          },
        ],
      });
      const labels = { task: name };
      const readinessProbe = probe && { exec: { command: ['sh', '-c', probe] } };
      const server = new Manifest(scope, 'server', StatefulSet, {
        metadata: { name, annotations: { 'opkit.dev/roll': String(!mount) } },
        spec: {
          serviceName: name,
          selector: { matchLabels: labels },
          template: { metadata: { labels }, spec: pod(run, { readinessProbe }) },
        },
      });
      if (!migrate) return;
      const job = new Manifest(scope, 'migrate', Job, {
        metadata: { name: `${name}-migrate` },
        spec: { backoffLimit: 0, template: { spec: { ...pod(migrate), restartPolicy: 'Never' } } },
      });
      pass.order(job, server);
    },
  });
  return { Task, controller };
}

/** Is in each Task's Secret. */
export const password = 'correct-horse';

/** What `opkit why` prints. */
export async function whyText(client: Client, target: string, options: Partial<WhyOptions> = {}) {
  const printed: string[] = [];
  const print = (text: string) => void printed.push(text);
  await why(client, target.split(' '), { print, warn: (text) => print(`Warning: ${text}`), ...options });
  return printed.join('\n');
}

export async function whyReport(client: Client, target: string, options: Partial<WhyOptions> = {}) {
  return JSON.parse(await whyText(client, target, { ...options, output: 'json', warn() {} })) as Report;
}
