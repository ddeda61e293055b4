import { defineOperator } from 'cdk8s-operator-kit';
import { serverController } from './server.js';
import { userController } from './user.js';

export const operator = defineOperator({
  name: 'postgres-example',
  controllers: [userController, serverController],
});
