type Config = Readonly<Record<string, unknown>>;

/** One setting of elasticsearch.yml, whose keys may be dotted, nested or a mix of the two. */
export function setting(config: Config | undefined, name: string): unknown {
  for (const [key, value] of Object.entries(config ?? {})) {
    if (key === name) return value;
    if (!name.startsWith(`${key}.`) || typeof value !== 'object') continue;
    const found = setting(value as Config, name.slice(key.length + 1));
    if (found !== undefined) return found;
  }
  return undefined;
}

/** Elasticsearch takes a list as a list, or with commas. Undefined means all roles. */
export function rolesIn(config: Config | undefined): string[] | undefined {
  const roles = setting(config, 'node.roles');
  if (typeof roles === 'string') return roles.split(/[\s,]+/).filter(Boolean);
  return Array.isArray(roles) ? roles.map(String) : undefined;
}
