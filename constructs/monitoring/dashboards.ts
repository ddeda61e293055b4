import { digest } from '../../src/util/digest.js';
import { measureJson } from '../../src/util/json-size.js';
import { isRecord, put } from '../../src/util/json.js';
import { cached } from './cached.js';
import { MAX_CONFIG_MAP_BYTES, quoted, repeats, type Problem } from '../workload/problems.js';
import { suffixedName } from '../workload/workload.js';
import { badUrl } from './prometheus-values.js';
import type { Dashboard, Datasource } from './props.js';

// A real dashboard with this many values is several times too large for a ConfigMap.
const limits = { depth: 100, values: 250_000 };
const validUid = /^[-\w]{1,40}$/;

type Model = Record<string, unknown>;

/** Its message reads on from the dashboard's path. */
class Broken extends Error {}

/** From the name alone, so that links and dashboards survive any other change. */
export function uidOf(name: string): string {
  return validUid.test(name) ? name : digest(name).slice(0, 16);
}

function mappingsIn(list: unknown): Model[] {
  return Array.isArray(list) ? list.filter(isRecord) : [];
}

function parse(json: string): Model {
  const text = json.replace(/^\ufeff/, '');
  const { excess } = measureJson(text, limits);
  if (excess) throw new Broken(`${excess}; simplify it, or give it by url`);
  let model: unknown;
  try {
    model = JSON.parse(text);
  } catch (error) {
    const [, position] = /at position (\d+)/.exec((error as Error).message) ?? [];
    const place = position ? ` at line ${text.slice(0, Number(position)).split('\n').length}` : '';
    throw new Broken(`is not valid JSON${place}; export the dashboard from Grafana again`);
  }
  // Grafana's HTTP API wraps the dashboard.
  if (isRecord(model) && isRecord(model.dashboard) && !model.title) model = model.dashboard;
  if (!isRecord(model) || !['title', 'panels', 'rows', 'spec'].some((field) => field in model)) {
    throw new Broken('is not a dashboard; give a JSON object with a title and panels');
  }
  if (!Array.isArray(model.panels ?? [])) throw new Broken('has "panels" that are not a list; make them one');
  return model;
}

/** Does what Grafana's import dialog does, and provisioning does not: fills in an export's inputs. */
function resolveInputs(model: Model, datasources: readonly Datasource[]): Model {
  const { __inputs: declared, ...rest } = model;
  const inputs = new Map(mappingsIn(declared).map((input) => [input.name, input]));
  const templating = isRecord(model.templating) ? model.templating.list : [];
  const variables = new Set(mappingsIn(templating).map(({ name }) => name));
  const sources = datasources.map((each) => ({
    ...each,
    uid: uidOf(each.name),
    // An input is named after the datasource that it stood for.
    input: `DS_${each.name.toUpperCase().replaceAll(' ', '_')}`,
  }));

  const valueOf = (name: string, parent: Model): string | undefined => {
    const input = inputs.get(name);
    if (input?.type === 'constant') return typeof input.value === 'string' ? input.value : undefined;
    if (!input && (!name.startsWith('DS_') || variables.has(name))) return undefined;
    const type = input?.pluginId ?? ('uid' in parent ? parent.type : undefined);
    if (type === '__expr__') return type;
    const fitting = sources.filter((each) => typeof type !== 'string' || each.type === type);
    const match = fitting.find((each) => each.input === name) ?? defaultOf(fitting);
    if (match) return match.uid;
    // With none at all, Prometheus has just been turned off, which a dashboard must not prevent.
    if (datasources.length === 0) return undefined;
    throw new Broken(`needs a datasource of type ${quoted(String(type))} for ${quoted(name)}; add one`);
  };

  let added = 0;
  const fill = (text: string, parent: Model): string =>
    text.replace(/\$\{([^${}]+)\}/g, (whole, name: string) => {
      const value = valueOf(name, parent) ?? whole;
      added += value.length - whole.length;
      if (added > MAX_CONFIG_MAP_BYTES)
        throw new Broken('is too large with its inputs filled in; shorten them');
      return value;
    });
  const walk = (value: unknown, parent: Model): unknown => {
    if (typeof value === 'string') return fill(value, parent);
    if (Array.isArray(value)) return value.map((item) => walk(item, parent));
    if (!isRecord(value)) return value;
    const copy: Model = {};
    for (const [key, item] of Object.entries(value)) put(copy, key, walk(item, value));
    return copy;
  };
  return walk(rest, {}) as Model;
}

export function defaultOf<D extends Datasource>(datasources: readonly D[]): D | undefined {
  return datasources.find(({ type }) => type === 'prometheus') ?? datasources[0];
}

function prepare(name: string, json: string, datasources: readonly Datasource[]): Model {
  // An id belongs to the database that the dashboard came from.
  const { id, ...model } = resolveInputs(parse(json), datasources);
  // The newer format, a Kubernetes-style object, has its title and uid elsewhere.
  if ('spec' in model) return model;
  const uid = model.uid || uidOf(name);
  if (typeof uid !== 'string' || !validUid.test(uid)) {
    throw new Broken('has a uid that Grafana refuses; use up to 40 letters, digits, "-" and "_"');
  }
  return { ...model, title: model.title || name, uid };
}

export interface DashboardFiles {
  /** The given dashboards, by file name. */
  readonly files: Record<string, string>;
  /** The addresses of the others, by file name. */
  readonly urls: Record<string, string>;
  readonly problems: Problem[];
}

export function dashboardFiles(
  dashboards: readonly Dashboard[],
  datasources: readonly Datasource[],
): DashboardFiles {
  // The check does not know the address of the stack's own Prometheus, and no dashboard depends on one.
  return remembered(
    dashboards,
    datasources.map(({ name, type }) => ({ name, type, url: '' })),
  );
}

// Every pass asks several times, and a large dashboard takes a third of a second.
const remembered = cached(prepareAll);

function prepareAll(dashboards: readonly Dashboard[], datasources: readonly Datasource[]): DashboardFiles {
  const names = dashboards.map(({ name }) => name);
  const result: DashboardFiles = {
    files: {},
    urls: {},
    problems: repeats('grafana.dashboards', 'name', names),
  };
  let total = 0;
  // Each further one could take as long, with its inputs filled in.
  let isFull = false;
  const uids = dashboards.map(({ name, json, url }, index) => {
    const report = (field: string, message?: string): undefined => {
      if (message) result.problems.push({ path: `grafana.dashboards[${index}]${field}`, message });
    };
    const file = suffixedName(name, '');
    if (url && !json) {
      result.urls[`${file}.url`] = url;
      return report('.url', badUrl(url));
    }
    if (!json || url) return report('', 'must have either json or url');
    if (isFull) return undefined;
    try {
      const model = prepare(name, json, datasources);
      const text = JSON.stringify(model);
      const bytes = Buffer.byteLength(text);
      if (total + bytes > MAX_CONFIG_MAP_BYTES) {
        isFull = true;
        throw new Broken(
          `is too large: it brings the dashboards to ${total + bytes} bytes, and ${MAX_CONFIG_MAP_BYTES} fit; give it by url`,
        );
      }
      total += bytes;
      result.files[`${file}.json`] = text;
      return model.uid;
    } catch (error) {
      if (error instanceof Broken) return report('.json', error.message);
      throw error;
    }
  });
  result.problems.push(...repeats('grafana.dashboards', 'uid', uids));
  return result;
}
