import { Construct } from 'constructs';
import { externalKind } from '../../src/kube/kind.js';
import { Manifest } from '../manifest.js';

export interface CertManagerProps {
  /** It must put `ca.crt` in the Secret. @default - an authority of the chart's own, good for ten years */
  readonly issuerRef?: { readonly name: string; readonly kind?: string; readonly group?: string };
}

export interface OperatorCertificateProps extends CertManagerProps {
  /** The Service's name, which the Certificate takes too. */
  readonly service: string;
  readonly namespace: string;
}

const api = { group: 'cert-manager.io', version: 'v1' };
const Certificate = externalKind({ ...api, kind: 'Certificate', plural: 'certificates' });
const Issuer = externalKind({ ...api, kind: 'Issuer', plural: 'issuers' });

/** Has cert-manager issue the webhook server's certificate. */
export class OperatorCertificate extends Construct {
  readonly secretName: string;

  constructor(scope: Construct, id: string, { service, namespace, issuerRef }: OperatorCertificateProps) {
    super(scope, id);
    this.secretName = `${service}-tls`;
    new Manifest(this, 'serving', Certificate, {
      metadata: { name: service },
      spec: {
        secretName: this.secretName,
        dnsNames: [`${service}.${namespace}.svc`],
        privateKey: { algorithm: 'ECDSA', rotationPolicy: 'Always' },
        issuerRef: issuerRef ?? this.addAuthority(service),
      },
    });
  }

  /**
   * A self-signed serving certificate would change the CA bundle at each renewal, a minute before the kubelet
   * updates the files. Under a long-lived CA the old and the new one are both trusted.
   */
  private addAuthority(service: string): { name: string } {
    const [root, name] = [`${service}-self-signed`, `${service}-ca`];
    new Manifest(this, 'self-signed', Issuer, { metadata: { name: root }, spec: { selfSigned: {} } });
    new Manifest(this, 'authority', Certificate, {
      metadata: { name },
      spec: {
        isCA: true,
        commonName: name,
        secretName: name,
        duration: '87600h0m0s',
        // With the same key, a renewed CA still verifies the certificates that the old one signed.
        privateKey: { algorithm: 'ECDSA', rotationPolicy: 'Never' },
        issuerRef: { name: root },
      },
    });
    new Manifest(this, 'issuer', Issuer, { metadata: { name }, spec: { ca: { secretName: name } } });
    return { name };
  }
}
