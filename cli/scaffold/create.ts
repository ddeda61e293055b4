import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { warn } from '../common.js';
import { readPackageJson } from '../package.js';
import { Changes } from './changes.js';
import { hasKind, type Address } from './existing-kind.js';
import { checkAddress, checkDomain, checkScope, groupIn, kindNames } from './names.js';
import { fill } from './template.js';
import { wire, type Wiring } from './wire.js';

export interface ApiOptions extends Address {
  readonly group: string;
  readonly version: string;
  readonly kind: string;
  readonly domain?: string;
  readonly controller: boolean;
}

export interface WebhookOptions extends Pick<Address, 'group' | 'version'> {
  readonly kind: string;
  readonly domain?: string;
  readonly defaulting?: boolean;
  readonly validation?: boolean;
}

function fullGroup(root: string, group: string, domain?: string): string {
  return groupIn(domain === undefined ? readPackageJson(root).opkit?.domain : checkDomain(domain), group);
}

function finish(changes: Changes, wirings: Wiring[], next: string): void {
  const left = wirings.map((wiring) => wire(changes, wiring)).filter((step) => step !== undefined);
  changes.save();
  for (const step of left) warn(step);
  console.log(`\nNext, edit ${next}, then run "npm run synth" and "npm test".`);
}

/**
 * Two kinds that differ only in case, or share a plural, would be one CRD. Within a group, the API server also
 * serves no kind that has the name of another's list kind, or whose singular is another's plural.
 */
function refuseNameClash(changes: Changes, group: string, kind: string, plural: string): void {
  const naming = (kinds: string, plurals: string, flags = 'i'): RegExp =>
    new RegExp(`\\b(?:kind:\\s*['"](?:${kinds})|plural:\\s*['"]${plurals})['"]`, flags);
  const twin = naming(kind, plural);
  const rivals = [
    naming(`${kind}List|${kind.replace(/List$/, '')}`, kind.toLowerCase(), ''),
    naming(plural, plural),
  ];
  for (const entry of readdirSync(join(changes.root, 'operators'), { withFileTypes: true })) {
    const path = `operators/${entry.name}/kind.ts`;
    const text = (entry.isDirectory() && changes.read(path)) || '';
    const isInGroup = /\bgroup:\s*['"]([^'"]+)/.exec(text)?.[1] === group;
    const [found] = [twin, ...(isInGroup ? rivals : [])].flatMap((name) => name.exec(text) ?? []);
    if (found) throw new Error(`${path} has ${found} already; choose another --kind or --plural`);
  }
}

/** Adds a kind with its sample, controller and tests. To a kind that is there, it adds just a controller. */
export function createApi(root: string, options: ApiOptions): void {
  const { version, kind, controller } = options;
  const names = kindNames(kind);
  const { Descriptor, prefix, folder } = names;
  const group = fullGroup(root, options.group, options.domain);
  const plural = checkAddress({ group, version, kind, plural: options.plural });
  const scope = options.scope === undefined ? undefined : checkScope(options.scope);
  const cluster = scope === 'Cluster';
  const key = cluster ? names.sample : `default/${names.sample}`;

  const changes = new Changes(root);
  const add = (path: string, template: string): void =>
    changes.create(path, fill(`api/${template}`, { ...names, group, version, plural, cluster, key }));
  const wirings: Wiring[] = [];
  const isNew = !hasKind(changes, names, { group, version, plural: options.plural, scope });
  if (isNew) {
    refuseNameClash(changes, group, kind, plural);
    add(`operators/${folder}/kind.ts`, 'kind.ts');
    add(`operators/${folder}/sample.ts`, 'sample.ts');
    const sample = `${prefix}Sample`;
    const file = folder.includes('-') ? `'${folder}'` : folder;
    wirings.push(
      { list: 'kinds', name: Descriptor, from: `./${folder}/kind.js` },
      { list: 'samples', name: sample, from: `./${folder}/sample.js`, item: `${file}: ${sample}` },
    );
  } else if (!controller) {
    throw new Error(`operators/${folder}/kind.ts exists already, so nothing was changed`);
  }
  if (controller) {
    // The working example needs the example's fields, which a kind that is there may no longer have.
    add(`operators/${folder}/controller.ts`, isNew ? 'controller.ts' : 'empty-controller.ts');
    if (isNew) {
      add(`constructs/${folder}-workload.ts`, 'workload.ts');
      add(`test/${folder}/pass.test.ts`, 'pass.test.ts');
      // In CI, vitest fails a test whose snapshot has yet to be written.
      add(`test/${folder}/__snapshots__/pass.test.ts.snap`, 'pass.test.ts.snap');
    }
    if (hasSample(changes, folder)) add(`test/${folder}/controller.test.ts`, 'controller.test.ts');
    wirings.push({ list: 'controllers', name: `${prefix}Controller`, from: `./${folder}/controller.js` });
  } else {
    add(`test/${folder}/kind.test.ts`, 'kind.test.ts');
  }
  finish(changes, wirings, `operators/${folder}/${isNew ? 'kind' : 'controller'}.ts`);
  if (isNew && controller) warnOfMissingLibrary(root);
}

/** A project may have been started without it, and only some package managers let it use this package's copy. */
function warnOfMissingLibrary(root: string): void {
  const { dependencies, devDependencies } = readPackageJson(root);
  if (!{ ...dependencies, ...devDependencies }['cdk8s-plus-28'])
    warn('The new workload uses cdk8s-plus-28, which package.json lacks; run "npm install cdk8s-plus-28".');
}

/** Generated tests start from the sample, which a kind that was written by hand may not have. */
function hasSample(changes: Changes, folder: string): boolean {
  return /\bexport const sample\b/.test(changes.read(`operators/${folder}/sample.ts`) ?? '');
}

/** Adds admission functions, and their test, to a kind of the project. */
export function createWebhook(root: string, options: WebhookOptions): void {
  const names = kindNames(options.kind);
  const { prefix, folder } = names;
  const changes = new Changes(root);
  const group = options.group && fullGroup(root, options.group, options.domain);
  if (!hasKind(changes, names, { group, version: options.version })) {
    throw new Error(
      `There is no operators/${folder}/kind.ts; add ${options.kind} with "opkit create api" first`,
    );
  }
  const both = !options.defaulting && !options.validation;
  const values = { ...names, defaulting: options.defaulting ?? both, validation: options.validation ?? both };
  changes.create(`operators/${folder}/webhook.ts`, fill('webhook/webhook.ts', values));
  if (hasSample(changes, folder)) {
    changes.create(`test/${folder}/webhook.test.ts`, fill('webhook/webhook.test.ts', values));
  }
  const wiring = { list: 'webhooks', name: `${prefix}Webhook`, from: `./${folder}/webhook.js` } as const;
  finish(changes, [wiring], `operators/${folder}/webhook.ts`);
}
