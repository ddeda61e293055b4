export { operator } from '../../../../../examples/postgres/operator.js';
