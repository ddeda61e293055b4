import { access, defineController, Deployment, Job, Secret, waiting } from 'cdk8s-operator-kit';
import { childName, Manifest, restrictedContainer, restrictedPod } from 'cdk8s-operator-kit/constructs';
import { DatabaseUser, Server } from './kinds.js';

export const serverController = defineController(Server, {
  owns: [Job, Deployment],
  // `secrets` lets the runtime roll the Deployment when the password changes.
  uses: { users: access(DatabaseUser, 'read'), secrets: access(Secret, 'read') },

  render(scope, { metadata, spec }, { users }, pass) {
    // What a pass reads is watched, so it runs again when the user has its role.
    const secret = users.get(spec.user)?.status?.secret;
    if (!secret) return waiting('UserMissing', `DatabaseUser ${spec.user} has no role yet`);

    // A resource's name may have 253 characters, but a label's value, and so a Job's name, only 63.
    const name = metadata.name.length > 55 ? childName(metadata.name) : metadata.name;
    const env = [
      // The kubelet expands $(NAME) in a variable, and takes $$ for $.
      { name: 'PGHOST', value: spec.host.replaceAll('$', '$$$$') },
      { name: 'PGDATABASE', value: spec.database.replaceAll('$', '$$$$') },
      { name: 'PGUSER', valueFrom: { secretKeyRef: { name: secret, key: 'username' } } },
      { name: 'PGPASSWORD', valueFrom: { secretKeyRef: { name: secret, key: 'password' } } },
    ];
    const container = { name: 'main', image: spec.image, env, securityContext: restrictedContainer() };
    const pod = { automountServiceAccountToken: false, securityContext: restrictedPod(65532) };

    const migration = new Manifest(scope, 'migration', Job, {
      // A Job's template cannot change, so a new image needs a new Job.
      metadata: { name: `${name}-migrate`, annotations: { 'opkit.dev/recreate': 'true' } },
      spec: {
        backoffLimit: 2,
        template: {
          spec: { ...pod, restartPolicy: 'Never', containers: [{ ...container, command: spec.migrate }] },
        },
      },
    });
    const labels = { 'app.kubernetes.io/name': 'server', 'app.kubernetes.io/instance': name };
    const deployment = new Manifest(scope, 'server', Deployment, {
      metadata: { name },
      spec: {
        replicas: spec.replicas,
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { ...pod, containers: [container] } },
      },
    });
    // Until the Job completes, the Deployment stays as it is: on the old image, or absent.
    pass.order(migration, deployment);
  },
});
