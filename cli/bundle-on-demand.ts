// Node parses a whole file at start and keeps it in memory, even code that never runs. So each large library that an
// operator may never use is a file beside the bundle, loaded at its first use.
import { join } from 'node:path';
import type { Plugin } from 'esbuild';

const kitFolders = ['src', 'constructs'].map((folder) => join(import.meta.dirname, '..', folder, '/'));
const kit = { test: (importer: string) => kitFolders.some((folder) => importer.startsWith(folder)) };

/**
 * By the name of its file: how each is imported, and by whom. Others' imports are bundled as usual, because only an
 * import whose members are read by name can wait.
 */
const libraries: Record<string, readonly [specifier: string, importers: Pick<RegExp, 'test'>]> = {
  'cdk8s-yaml': ['yaml', /[\\/]cdk8s[\\/]lib[\\/]yaml\.js$/],
  cel: ['@marcbachmann/cel-js', kit],
  croner: ['croner', kit],
  'open-telemetry': ['./open-telemetry.js', /start-tracing\.[jt]s$/],
  'pino-pretty': ['pino-pretty', kit],
  re2js: ['re2js', kit],
  undici: ['undici', kit],
  x509: ['@peculiar/x509', kit],
  yaml: ['yaml', kit],
  'zod-locales': ['../locales/index.js', /[\\/]zod[\\/]v4[\\/]/],
};

/** esbuild reads what is imported from CommonJS at each use, from a copy with the same prototype. */
const stub = (name: string): string => `
let library;
const get = (_, key) => (library ??= require('./${name}.js'))[key] ?? library.default?.[key];
module.exports = Object.create(new Proxy({}, { get }), { __esModule: { value: true } });`;

/** Adds to `entryPoints` the source of each file that the bundle may load. */
export function loadOnDemand(entryPoints: Record<string, string>): Plugin {
  const namespace = 'on-demand';
  return {
    name: namespace,
    setup(bundler) {
      bundler.onResolve({ filter: /^/, namespace }, ({ path }) => ({ path, external: true }));
      bundler.onLoad({ filter: /^/, namespace }, ({ path }) => ({ contents: stub(path) }));
      for (const [name, [specifier, importers]] of Object.entries(libraries)) {
        const filter = new RegExp(`^${specifier.replaceAll('.', '\\.')}$`);
        bundler.onResolve({ filter }, async ({ importer, resolveDir, kind }) => {
          if (!importers.test(importer)) return undefined;
          const { path, errors } = await bundler.resolve(specifier, { resolveDir, kind });
          if (errors.length > 0) return { errors };
          entryPoints[name] = path;
          return kind === 'dynamic-import'
            ? { path: `./${name}.js`, external: true }
            : { path: name, namespace, sideEffects: false };
        });
      }
    },
  };
}
