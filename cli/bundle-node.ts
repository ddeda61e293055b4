import { isBuiltin } from 'node:module';
import type { Plugin } from 'esbuild';

/**
 * Has a bundle `require` Node's own modules. An `import` loads each at start, also for code that never runs, and reads
 * every export: for `node:http` that loads all of `fetch`.
 */
export const requireBuiltIns: Plugin = {
  name: 'require-built-ins',
  setup(build) {
    build.onResolve({ filter: /^node:/ }, ({ path, kind }) =>
      kind === 'import-statement' && isBuiltin(path) ? { path, namespace: 'built-in' } : undefined,
    );
    build.onLoad({ filter: /^/, namespace: 'built-in' }, ({ path }) => ({
      contents: `module.exports = require(${JSON.stringify(path)});`,
    }));
  },
};
