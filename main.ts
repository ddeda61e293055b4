import { join } from 'node:path';
import { App } from 'cdk8s';
import {
  OperatorChart,
  SampleChart,
  writeKustomization,
  type PodSettings,
} from 'cdk8s-operator-kit/constructs';
import { elasticsearchSample } from './operators/elasticsearch/sample.js';
import { guestbookSample } from './operators/guestbook/sample.js';
import { monitorStackSample } from './operators/monitor-stack/sample.js';
import { operator } from './operators/operator.js';
import { redisSample } from './operators/redis/sample.js';
import { SelfMonitoringChart } from './operators/self-monitoring/chart.js';

// For every Pod in dist/. On OpenShift, set platformIds.
const pods: PodSettings = {};

const app = new App();
const { names } = new OperatorChart(app, 'operator', { ...pods, operator, image: 'opkit:0.2.0' });
// kubectl applies files in the order of their names, and the operator's holds the namespace.
new SelfMonitoringChart(app, 'self-monitoring', names, pods);
app.synth();
writeKustomization(app);

// One kubectl apply cannot create both a CRD and its resources, and it leaves subfolders alone.
const samples = new App({ outdir: join(app.outdir, 'samples') });
elasticsearchSample(new SampleChart(samples, 'elasticsearch', operator));
guestbookSample(new SampleChart(samples, 'guestbook', operator));
monitorStackSample(new SampleChart(samples, 'monitor-stack', operator));
redisSample(new SampleChart(samples, 'redis', operator));
samples.synth();
