import { App } from 'cdk8s';
import { OperatorChart } from 'cdk8s-operator-kit/constructs';
import { operator } from './operator.js';

const app = new App({ outdir: process.env.CDK8S_OUTDIR ?? 'build/failover' });
new OperatorChart(app, 'operator', { operator, image: 'failover:0.1.0', replicas: 2 });
app.synth();
