import { run } from 'cdk8s-operator-kit/runtime';
import { operator } from './operator.js';

await run(operator);
