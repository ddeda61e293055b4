import { App } from 'cdk8s';
import { OperatorChart } from 'cdk8s-operator-kit/constructs';
import { operator } from './operators/operator.js';

const app = new App();
new OperatorChart(app, 'operator', { operator, image: 'test:1' });
app.synth();
