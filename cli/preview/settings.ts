// The flags that a preview runs with: those after `--`, else the variables here, else what main.ts gives the operator.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { variableOf, type FlagSource } from '../../src/controller/flags.js';
import type { Operator } from '../../src/controller/operator.js';
import { settingsOf } from '../../src/controller/settings.js';
import { parseOwnFlags } from '../../src/runtime/manager/flags.js';
import { readManifests } from '../../src/manifests/read.js';
import { literalsOf, managersIn } from '../packaging/operator-parts.js';
import { withSynth } from '../project.js';
import { flagValues } from '../why/flags.js';

export async function previewFlags(
  root: string,
  operator: Operator,
  args: readonly string[],
): Promise<FlagSource> {
  const given = parseOwnFlags(operator, args);
  const unset = [...settingsOf(operator).keys()].filter(
    (flag) => given[flag] === undefined && !process.env[variableOf(flag)],
  );
  if (unset.length === 0 || !existsSync(join(root, 'main.ts'))) return { given, env: process.env };
  const entries = await withSynth(root, {}, readManifests);
  const [manager] = managersIn(entries.map(({ object }) => object));
  const chart = literalsOf(manager?.container);
  for (const flag of unset)
    given[flag] =
      flagValues([{ name: 'manager', args: chart.args }], flag).at(-1) ?? chart.env[variableOf(flag)];
  return { given, env: process.env };
}
