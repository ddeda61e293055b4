import { Size } from 'cdk8s';
import { childName } from 'cdk8s-operator-kit/constructs';
import * as kplus from 'cdk8s-plus-28';
import { Construct } from 'constructs';

export interface __Kind__WorkloadProps {
  /** Any resource's name will do. */
  readonly name: string;
  /** @default - the chart's */
  readonly namespace?: string;
  readonly image: string;
  readonly replicas: number;
  readonly port: number;
}

/** A Deployment and its Service. It works in a controller's `render` and in a static chart alike. */
export class __Kind__Workload extends Construct {
  readonly deployment: kplus.Deployment;
  readonly service: kplus.Service;
  /** `host:port`, for clients in the cluster. */
  readonly endpoint: string;

  constructor(scope: Construct, id: string, props: __Kind__WorkloadProps) {
    super(scope, id);
    const { image, replicas, port } = props;
    const name = childName(props.name);
    // A Deployment's selector cannot be changed, so keep these once you have released.
    const labels = { 'app.kubernetes.io/name': '__lower__', 'app.kubernetes.io/instance': name };
    const metadata = { name, namespace: props.namespace, labels };

    this.deployment = new kplus.Deployment(this, 'deployment', {
      metadata,
      replicas,
      podMetadata: { labels },
      select: false,
      // The kubelet can tell that a user is not root only from a number.
      securityContext: { user: 65532, group: 65532, fsGroup: 65532 },
    });
    // Left to itself, cdk8s-plus selects and labels Pods by a hash of the construct's path, which a move would change.
    this.deployment.select(kplus.LabelSelector.of({ labels }));
    this.deployment.podMetadata.addLabel(kplus.Pod.ADDRESS_LABEL, name);

    const server = this.deployment.addContainer({
      name: 'server',
      image,
      imagePullPolicy: kplus.ImagePullPolicy.IF_NOT_PRESENT,
      ports: [{ name: 'http', number: port }],
      readiness: kplus.Probe.fromTcpSocket({ port }),
      resources: { cpu: { request: kplus.Cpu.millis(50) }, memory: { request: Size.mebibytes(64) } },
      // With cdk8s-plus's defaults, these meet the restricted Pod Security profile.
      securityContext: {
        capabilities: { drop: [kplus.Capability.ALL] },
        seccompProfile: { type: kplus.SeccompProfileType.RUNTIME_DEFAULT },
      },
    });
    server.mount('/tmp', kplus.Volume.fromEmptyDir(this, 'tmp', 'tmp'));

    this.service = new kplus.Service(this, 'service', {
      metadata,
      ports: [{ name: 'http', port, targetPort: port }],
    });
    for (const [key, value] of Object.entries(labels)) this.service.selectLabel(key, value);

    const { namespace } = this.service.metadata;
    this.endpoint = `${name}${namespace ? `.${namespace}.svc` : ''}:${port}`;
  }
}
