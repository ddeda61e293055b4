// Grafana itself is not run: its files are checked against its documented formats.
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { z } from 'zod';
import { datasources, exportedDashboard, resolvedPanels } from '../../operators/self-monitoring/dashboard.js';
import { renderStack } from './render.js';

describe('provisioning', () => {
  const dashboards = [
    { name: 'given', json: `\ufeff${JSON.stringify(exportedDashboard, null, 2).replaceAll('\n', '\r\n')}` },
    { name: 'remote', url: 'https://example.com/d.json' },
  ];
  const { files, pod } = renderStack({ grafana: { datasources, dashboards } });
  const mounts = pod('Deployment').containers[0].volumeMounts.map((mount: any) => mount.mountPath);

  test('datasources have the documented fields, and one default', () => {
    const datasource = z.strictObject({
      name: z.string(),
      type: z.string(),
      url: z.string(),
      uid: z.string().regex(/^[-\w]{1,40}$/),
      access: z.literal('proxy'),
      isDefault: z.boolean(),
      editable: z.boolean(),
    });
    const format = z.strictObject({
      apiVersion: z.literal(1),
      prune: z.literal(true),
      datasources: z.array(datasource),
    });
    const file = format.parse(parse(files('datasources')['datasources.yaml']!));
    expect(file.datasources).toMatchObject(datasources);
    expect(file.datasources.map((each) => each.isDefault)).toEqual([false, true, false]);
    expect(mounts).toContain('/etc/grafana/provisioning/datasources');

    const moved = renderStack({ grafana: { datasources: [{ ...datasources[2]!, url: 'http://new' }] } });
    expect(parse(moved.files('datasources')['datasources.yaml']!).datasources[0].uid).toBe(
      file.datasources[2]!.uid,
    );
  });

  test('each dashboard provider reads a folder that is mounted', () => {
    const options = z.strictObject({ path: z.enum(mounts) });
    const provider = z.strictObject({ name: z.string(), type: z.literal('file'), options });
    const format = z.strictObject({ apiVersion: z.literal(1), providers: z.array(provider) });
    expect(format.parse(parse(files('providers')['providers.yaml']!)).providers).toHaveLength(2);
    expect(mounts).toEqual(
      expect.arrayContaining(['/etc/grafana/provisioning/dashboards', '/var/lib/grafana', '/tmp']),
    );
  });

  test("an export's inputs are resolved, and its own variables are left", () => {
    expect(JSON.parse(files('grafana-dashboards')['given.json']!)).toEqual({
      title: 'Exported',
      uid: 'given',
      panels: resolvedPanels,
    });
  });
});
