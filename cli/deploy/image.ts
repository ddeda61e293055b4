// A tag may name another image than it did before. Kubernetes then sees no change, and a node keeps the one it has.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Client } from '../../src/client/client.js';
import { findProgram } from '../../src/control-plane/run-program.js';
import { Deployment } from '../../src/kube/built-in.js';
import { warn } from '../common.js';
import type { ProjectObject } from '../installation.js';
import { managersIn } from '../packaging/operator-parts.js';
import { currentPods } from './pods.js';

/** `objects`, changed so that each manager that runs `image` ends up on what that tag names now. */
export async function withCurrentImage(
  client: Client,
  objects: readonly ProjectObject[],
  image: string,
): Promise<readonly ProjectObject[]> {
  if (image.includes('@')) return objects;
  // A name with no repository is one that was loaded into the nodes, as with kind.
  const mayBePulled = image.includes('/');
  const digest = mayBePulled ? await digestInRegistry(image) : undefined;
  const changed = structuredClone(objects);
  for (const { deployment, container } of managersIn(changed)) {
    if (container.image !== image) continue;
    const { name, namespace } = deployment.metadata;
    const live = await client.resource(Deployment, namespace).find(name);
    const pods = live ? await currentPods(client, live) : [];
    const deployed = live?.spec?.template.spec?.containers.find((each) => each.name === container.name);
    const sameTag = deployed?.image?.split('@')[0] === image;
    // containerd names an image that was loaded by its bare ID, or `import-DATE`.
    const wasLoaded = pods
      .flatMap(({ status }) => status?.containerStatuses ?? [])
      .some((each) => each.name === container.name && /^sha256:|(^|\/)import-[-\d]+@/.test(each.imageID));
    if (digest && !wasLoaded) {
      container.image = `${image}@${digest}`;
      console.error(`The registry has ${image} as ${digest}`);
    } else if (sameTag) {
      warn(
        `Cannot tell whether ${image} was rebuilt, so the operator restarts; to avoid that, give its digest`,
      );
      const metadata = (deployment.spec.template.metadata ??= {});
      metadata.annotations = { ...metadata.annotations, 'opkit.dev/deployed-at': new Date().toISOString() };
      if (mayBePulled && !wasLoaded) container.imagePullPolicy ??= 'Always';
    }
  }
  return changed;
}

/** Asks with the tools that `opkit image` pushes with, as they hold the credentials. */
async function digestInRegistry(image: string): Promise<string | undefined> {
  const [program, ...args] = findProgram('crane')
    ? (['crane', 'digest'] as const)
    : (['docker', 'buildx', 'imagetools', 'inspect'] as const);
  const answer = promisify(execFile)(program, [...args, '--', image], { timeout: 20_000 });
  const { stdout } = await answer.catch(() => ({ stdout: '' }));
  return /^(?:Digest: +)?(sha256:[0-9a-f]{64})$/m.exec(stdout)?.[1];
}
