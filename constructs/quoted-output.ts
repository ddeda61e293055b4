import { App, Yaml } from 'cdk8s';
import type { Construct } from 'constructs';
import { writeYaml } from '../src/util/yaml/write.js';

function stringify(...documents: unknown[]): string {
  return documents
    .map((each) => (each === undefined ? '\n' : writeYaml(each, { keepUndefined: true })))
    .join('---\n');
}

function quoting<T>(synth: () => T): () => T {
  return () => {
    // eslint-disable-next-line @typescript-eslint/unbound-method -- it is only put back
    const original = Yaml.stringify;
    Yaml.stringify = stringify;
    try {
      return synth();
    } finally {
      Yaml.stringify = original;
    }
  };
}

const quotingApps = new WeakSet<App>();

/**
 * Makes the App of `construct` quote text such as `0o17`, which cdk8s writes plain and Kubernetes reads as 15. An App
 * has no setting for how it writes, and it is the user who makes it, so no subclass can do this. Other Apps, and other
 * callers of `Yaml`, are not affected.
 */
export function quoteOutput({ node: { root: app } }: Construct): void {
  if (!(app instanceof App) || quotingApps.has(app)) return;
  quotingApps.add(app);
  app.synth = quoting(app.synth.bind(app));
  app.synthYaml = quoting(app.synthYaml.bind(app));
}
