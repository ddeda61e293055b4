import { App } from 'cdk8s';
import { OperatorChart } from 'cdk8s-operator-kit/constructs';
import { operator } from './operator.js';

const app = new App({ outdir: process.env.CDK8S_OUTDIR ?? 'build/postgres' });
new OperatorChart(app, 'operator', {
  operator,
  image: 'postgres-example:0.1.0',
  replicas: 2,
  // Create this Secret in the operator's namespace. Its value never reaches the manifests.
  settings: { 'postgres-url': { secret: 'postgres', key: 'url' } },
});
app.synth();
