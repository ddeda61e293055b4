// What a kind's fields demand of their writers, from one release to the next.
import { writerRightsAnnotation, type WriterRights } from '../controller/webhook-guards.js';
import type { Crd } from '../kind/compile/crd.js';
import { specFields } from '../kind/guards/fields.js';
import type { Schema } from '../kind/openapi.js';
import { z } from 'zod';
import { missingFrom, type Finding } from './finding.js';

const shape = z.record(z.string(), z.record(z.string(), z.array(z.string())));

function writerRightsIn({ metadata }: Crd): WriterRights {
  try {
    return shape.parse(JSON.parse(metadata.annotations?.[writerRightsAnnotation] ?? '{}'));
  } catch (cause) {
    throw new Error(`CustomResourceDefinition ${metadata.name}: ${writerRightsAnnotation} is malformed`, {
      cause,
    });
  }
}

/** Whether the version has the field, or a free-form one around it. */
function hasField({ spec }: Crd, version: string, path: string): boolean {
  const root = spec.versions.find(({ name }) => name === version)?.schema?.openAPIV3Schema as
    Schema | undefined;
  if (!root?.properties?.spec) return false;
  return specFields(root).some(
    (field) =>
      field.path === path ||
      (field.schema['x-kubernetes-preserve-unknown-fields'] && /^[.[]/.test(path.replace(field.path, ''))),
  );
}

/** A field that demands less lends the operator's rights to more writers. One that demands more may refuse some. */
export function compareWriterRights(before: Crd, after: Crd): Finding[] {
  const [old, next] = [before, after].map(writerRightsIn) as [WriterRights, WriterRights];
  // The guards of any version hold for all, so those of a new hub stand in for the old one's.
  const onlyIn = (these: WriterRights, those: WriterRights, other: Crd): [string, string, string][] =>
    Object.entries(these).flatMap(([version, fields]) =>
      Object.entries(fields).flatMap(([path, rights]): [string, string, string][] => {
        const held = those[version]
          ? those[version][path]
          : Object.values(those).flatMap((each) => each[path] ?? []);
        const missing = missingFrom(held, rights);
        const subject = `${before.metadata.name} ${version}`;
        return missing.length > 0 && hasField(other, version, path)
          ? [[subject, path, missing.join('; ')]]
          : [];
      }),
    );
  return [
    ...onlyIn(old, next, after).map(([subject, path, rights]): Finding => ({
      level: 'breaking',
      subject,
      message: `${path} lets a writer do more, as it no longer needs the right to ${rights}`,
    })),
    ...onlyIn(next, old, before).map(([subject, path, rights]): Finding => ({
      level: 'warning',
      subject,
      message: `${path} now needs its writer to have the right to ${rights}`,
    })),
  ];
}
