// The life of the webhook certificate, as steps from one content of its Secret to the next.
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { createAuthority, issueCertificate, type KeyPair } from '../../util/certificate.js';
import { orUndefined } from '../../util/errors.js';

/** A serving certificate and its own authority, whose key was thrown away after that one signature. */
export interface ServingPair extends KeyPair {
  readonly ca: string;
}

export interface Keys {
  /** What every replica serves. */
  readonly current: ServingPair;
  /** Trusted already, and served once every API server has had time to learn that. */
  readonly next?: ServingPair;
  /** The authority before `current`: trusted until every replica has had time to move on. */
  readonly previousCa?: string;
}

export interface RotationProps {
  /** The name that the API server checks. */
  readonly host: string;
  readonly lifetimeMs: number;
}

export function expiryOf({ cert }: KeyPair): number {
  return Date.parse(new X509Certificate(cert).validTo);
}

/** Throws unless the key is the certificate's. */
export function checkPair({ cert, key }: KeyPair): X509Certificate {
  const certificate = new X509Certificate(cert);
  if (!certificate.checkPrivateKey(createPrivateKey(key)))
    throw new Error('the key is of another certificate');
  return certificate;
}

/** Every authority that the API server must trust, in PEM. */
export function bundleOf({ previousCa = '', current, next }: Keys): string {
  return previousCa + current.ca + (next?.ca ?? '');
}

/** The data of the Secret. */
export function encodeKeys({ current, next, previousCa }: Keys): Record<string, string> {
  const files = {
    'ca.crt': current.ca,
    'tls.crt': current.cert,
    'tls.key': current.key,
    'next-ca.crt': next?.ca,
    'next-tls.crt': next?.cert,
    'next-tls.key': next?.key,
    'previous-ca.crt': previousCa,
  };
  return Object.fromEntries(
    Object.entries(files).flatMap(([name, text]) =>
      text ? [[name, Buffer.from(text).toString('base64')]] : [],
    ),
  );
}

/** What a Secret holds, without any part that is damaged, expired or for another host. */
export function decodeKeys(data: Readonly<Record<string, string>> = {}, host: string): Keys | undefined {
  const file = (name: string): string => Buffer.from(data[name] ?? '', 'base64').toString();
  const authority = (name: string): X509Certificate | undefined =>
    orUndefined(() => new X509Certificate(file(name)));
  const servingPair = (prefix: string): ServingPair | undefined => {
    const pair = { cert: file(`${prefix}tls.crt`), key: file(`${prefix}tls.key`) };
    const [ca, certificate] = [authority(`${prefix}ca.crt`), orUndefined(() => checkPair(pair))];
    const sound = ca && certificate?.verify(ca.publicKey) && certificate.checkHost(host);
    return sound && expiryOf(pair) > Date.now() ? { ...pair, ca: ca.toString() } : undefined;
  };
  const [current, next] = [servingPair(''), servingPair('next-')];
  if (!current) return next && { current: next };
  return { current, next, previousCa: authority('previous-ca.crt')?.toString() };
}

async function generate({ host, lifetimeMs }: RotationProps): Promise<ServingPair> {
  const authority = await createAuthority({ commonName: 'opkit webhook authority', lifetimeMs });
  const pair = await issueCertificate(authority, { commonName: 'opkit webhook', hosts: [host], lifetimeMs });
  return { ...pair, ca: authority.cert };
}

/** Keys to fill an empty Secret. What is `serving` now stays in use until its successor is trusted. */
export async function freshKeys(serving: ServingPair | undefined, props: RotationProps): Promise<Keys> {
  const fresh = await generate(props);
  return serving && expiryOf(serving) > Date.now() ? { current: serving, next: fresh } : { current: fresh };
}

/**
 * The step that is due, if any. `settled` says that these keys have been stored, and their bundle injected,
 * for long enough that every replica and API server knows.
 */
export async function advance(keys: Keys, settled: boolean, props: RotationProps): Promise<Keys | undefined> {
  const { current, next, previousCa } = keys;
  if (next) return settled ? { current: next, previousCa: current.ca } : undefined;
  if (expiryOf(current) - Date.now() < props.lifetimeMs / 3) return { ...keys, next: await generate(props) };
  return previousCa && settled ? { current } : undefined;
}
