import { existsSync } from 'node:fs';
import { chmod, mkdir, writeFile } from 'node:fs/promises';
import { join, relative, resolve } from 'node:path';
import type { EncodedSourceMap } from '@jridgewell/trace-mapping';
import type { BuildFailure, BuildOptions, Message, Plugin } from 'esbuild';
import { includeScript, tidyHelm } from './bundle-cdk8s.js';
import { withK8sIfUsed } from './bundle-k8s.js';
import { requireBuiltIns } from './bundle-node.js';
import { loadOnDemand } from './bundle-on-demand.js';
import { warn } from './common.js';
import { fitHeap } from './heap.js';
import { toIndexMap } from './index-map.js';
import { explainMissingTool } from './package.js';

/** The image's entry points, by bundle name. Only this repository has `sync`. */
const programs = { manager: 'operators/manager.ts', sync: 'cli/sync-main.ts' };

// cdk8s and other CommonJS libraries call require for Node's own modules, which an ES module does not have.
const requireShim =
  "import { createRequire as opkitCreateRequire } from 'node:module'; const require = opkitCreateRequire(import.meta.url);";

/** Writes the project's programs into `outDir`, where they need only Node. Gives the files' paths, the programs first. */
export async function bundle(root: string, outDir = join(root, 'build')): Promise<string[]> {
  const { build } = await import('esbuild').catch((error: unknown) => explainMissingTool(error, 'esbuild'));
  const entries = Object.entries(programs).filter(
    ([name, source]) => name === 'manager' || existsSync(join(root, source)),
  );
  const common = {
    absWorkingDir: root,
    outdir: outDir,
    write: false,
    bundle: true,
    platform: 'node',
    format: 'esm',
    target: 'node20',
    logLevel: 'silent',
    banner: { js: requireShim },
    // Code may tell things apart by their class's name, which bundling would otherwise change.
    keepNames: true,
    minifyWhitespace: true,
    lineLimit: 200,
    legalComments: 'eof',
  } satisfies BuildOptions;
  const libraries: Record<string, string> = {};
  const {
    outputFiles: written,
    warnings,
    metafile,
  } = await withK8sIfUsed((more) =>
    build({
      ...common,
      entryPoints: Object.fromEntries(entries),
      banner: { js: requireShim + fitHeap },
      define: { __dirname: 'import.meta.dirname' },
      plugins: [tidyHelm, requireBuiltIns, loadOnDemand(libraries), sourceStacks, ...more],
      inject: [sourceStacks.name],
      sourcemap: 'external',
      sourcesContent: false,
      metafile: true,
    }),
  ).catch((error: BuildFailure) => {
    if (!error.errors) throw error;
    throw new Error(`Cannot bundle the operator:\n${error.errors.map(describe).join('\n')}`, {
      cause: error,
    });
  });
  for (const warning of warnings) warn(describe(warning));
  const isMap = ({ path }: { path: string }): boolean => path.endsWith('.map');
  const outputFiles: { path: string; contents: Uint8Array | string }[] = [
    ...written.filter((file) => !isMap(file)),
    ...written.filter(isMap).map(({ path, text }) => {
      const map = JSON.parse(text) as EncodedSourceMap;
      const sources = map.sources.map((source) => source && relative(root, resolve(outDir, source)));
      return { path, contents: JSON.stringify(toIndexMap({ ...map, sources })) };
    }),
  ];
  // They are found in any order, and the image's digest depends on the order of its files.
  const entryPoints = Object.fromEntries(Object.entries(libraries).sort());
  outputFiles.push(...(await build({ ...common, entryPoints, plugins: [optionalSdk] })).outputFiles);
  const script = includeScript(Object.keys(metafile.inputs));
  if (script) {
    const options = { entryPoints: [join(root, script)], outExtension: { '.js': '.mjs' } };
    outputFiles.push(...(await build({ ...common, ...options })).outputFiles);
  }

  await mkdir(outDir, { recursive: true });
  // Without this, Node 20 takes a .js file outside the project for CommonJS.
  const marker = { path: join(outDir, 'package.json'), contents: '{ "type": "module" }\n' };
  for (const { path, contents } of [...outputFiles, marker]) {
    await writeFile(path, contents);
    // Docker copies the mode, and the image's user is not the owner.
    await chmod(path, 0o644);
  }
  return outputFiles.map(({ path }) => path);
}

const sourceStacks: Plugin = {
  name: 'opkit-source-stacks',
  setup(bundler) {
    const namespace = sourceStacks.name;
    bundler.onResolve({ filter: new RegExp(`^${namespace}$`) }, ({ path }) => ({ path, namespace }));
    bundler.onLoad({ filter: /./, namespace }, () => ({
      contents: "import { mapStacks } from './source-stacks.js'; mapStacks(import.meta.url);",
      resolveDir: import.meta.dirname,
    }));
  },
};

/** Keeps the import of a part of the SDK that is not installed. It fails only if the operator is asked for traces. */
const optionalSdk: Plugin = {
  name: 'optional-sdk',
  setup(bundler) {
    bundler.onResolve({ filter: /^@opentelemetry\// }, async ({ path, importer, resolveDir, kind }) => {
      if (!/open-telemetry\.[jt]s$/.test(importer)) return undefined;
      const { errors } = await bundler.resolve(path, { resolveDir, kind });
      return errors.length > 0 ? { path, external: true } : undefined;
    });
  },
};

function describe({ location, text }: Message): string {
  return location ? `${location.file}:${location.line}: ${text}` : text;
}
