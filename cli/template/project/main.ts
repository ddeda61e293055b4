import { join } from 'node:path';
import { App } from 'cdk8s';
import { OperatorChart, SampleChart, writeKustomization } from 'cdk8s-operator-kit/constructs';
import { operator } from './operators/operator.js';
import { samples } from './operators/samples.js';

const app = new App();
new OperatorChart(app, 'operator', { operator, image: '__name__:0.1.0' });
app.synth();
writeKustomization(app);

// One kubectl apply cannot create both a CRD and its resources, and it leaves subfolders alone.
const sampleApp = new App({ outdir: join(app.outdir, 'samples') });
for (const [name, add] of Object.entries(samples)) add(new SampleChart(sampleApp, name, operator));
sampleApp.synth();
