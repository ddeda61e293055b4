import { defineOperator } from 'cdk8s-operator-kit';
import { failover } from './failover.js';
import { servers } from './servers.js';

export const operator = defineOperator({ name: 'failover', controllers: [servers, failover] });
