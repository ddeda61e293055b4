import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { App, Yaml } from 'cdk8s';
import type { Construct } from 'constructs';
import { isAmbiguous, writeYaml } from '../src/util/yaml/write.js';

const quotingApps = new WeakSet<App>();

/**
 * Makes the App of `construct` quote text such as `0o17`, which cdk8s writes plain and Kubernetes reads as 15. An App
 * has no setting for how it writes, and it is the user who makes it, so its output is corrected afterwards.
 */
export function quoteOutput({ node: { root: app } }: Construct): void {
  if (!(app instanceof App) || quotingApps.has(app)) return;
  quotingApps.add(app);
  const [synth, synthYaml] = [app.synth.bind(app), app.synthYaml.bind(app)];
  app.synthYaml = () => quoterOf(app)(synthYaml());
  app.synth = () => {
    synth();
    const quoted = quoterOf(app);
    for (const file of filesIn(app.outdir).filter((each) => each.endsWith(app.outputFileExtension))) {
      const text = readFileSync(file, 'utf8');
      if (quoted(text) !== text) writeFileSync(file, quoted(text));
    }
  };
}

const exactly = (value: unknown): string => writeYaml(value, { keepUndefined: true });

/** The keys and values that are ambiguous or may need escapes, as a list. cdk8s writes all others as we would. */
function doubtfulIn(value: unknown): unknown[] {
  const isDoubtful = (text: string): boolean => isAmbiguous(text) || /[^ -~]/.test(text);
  if (typeof value === 'string') return isDoubtful(value) ? [value] : [];
  return Object.entries(value ?? {}).flatMap(([key, each]) =>
    !Array.isArray(value) && isDoubtful(key) ? [{ [key]: 0 }, ...doubtfulIn(each)] : doubtfulIn(each),
  );
}

/** The text that cdk8s has written may have lost what was meant, so such a document is written anew from its object. */
function quoterOf(app: App): (text: string) => string {
  const miswritten = app.charts
    .flatMap((chart) => chart.toJson() as unknown[])
    .filter((each) => {
      const doubtful = doubtfulIn(each);
      return doubtful.length > 0 && Yaml.stringify(doubtful) !== exactly(doubtful);
    });
  const exact = new Map(miswritten.map((each) => [Yaml.stringify(each), exactly(each)]));
  return (text) =>
    text
      .split(/(?<=\n)---\n/)
      .map((document) => exact.get(document) ?? document)
      .join('---\n');
}

/** cdk8s writes into its folder, or into one for each chart. */
function filesIn(folder: string, depth = 1): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    return entry.isFile() ? [path] : entry.isDirectory() && depth > 0 ? filesIn(path, depth - 1) : [];
  });
}
