import { defineController, ready, Secret, TerminalError, waiting } from 'cdk8s-operator-kit';
import { Manifest } from 'cdk8s-operator-kit/constructs';
import { postgres } from './connection.js';
import { DatabaseUser } from './kinds.js';
import { roleName } from './roles.js';

export const userController = defineController(DatabaseUser, {
  owns: [Secret],
  uses: { roles: postgres },

  // What should exist in the cluster. Previews run this.
  render(scope, { metadata }, _uses, pass) {
    new Manifest(scope, 'login', Secret, {
      metadata: { name: metadata.name },
      stringData: { username: roleName(metadata), password: pass.generated(metadata.name, 'password') },
    });
  },

  // It runs once the Secret is stored, so the database never has a password that a crash could lose.
  async reconcile({ metadata, spec }, { roles }, pass) {
    const role = roleName(metadata);
    // For drift that nobody announces.
    pass.requeueAfter(10 * 60_000);
    // A preview gets here only with --act, and stores no Secret.
    const password = pass.preview ? undefined : pass.generated(metadata.name, 'password');
    const outcome = await roles.ensure(role, { ...spec, password });
    if (outcome === 'foreign')
      throw new TerminalError('RoleTaken', `The role ${role} exists, and was not made for this DatabaseUser`);
    if (outcome === 'created') pass.event('Normal', 'RoleCreated', `Created the role ${role}`);
    return ready({ role, secret: metadata.name });
  },

  async finalize({ metadata }, { roles }, pass) {
    const role = roleName(metadata);
    if (await roles.drop(role)) return;
    pass.requeueAfter(60_000);
    return waiting('RoleInUse', `The role ${role} owns objects or holds privileges; reassign or drop them`);
  },
});
