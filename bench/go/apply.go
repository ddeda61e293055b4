package main

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	meta "k8s.io/client-go/applyconfigurations/meta/v1"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// applier writes children with server-side apply. An apply that changes nothing costs the server as much as one
// that does, so it looks in the cache first.
type applier struct{ client.Client }

// inStep reads a child from the cache into live, and says whether it needs no write.
func inStep[T client.Object](ctx context.Context, c client.Client, app *App, live T, shape func(client.Client, *App, T) error) (bool, error) {
	if err := c.Get(ctx, client.ObjectKeyFromObject(app), live, client.UnsafeDisableDeepCopy); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	wanted := live.DeepCopyObject().(T)
	if err := shape(c, app, wanted); err != nil {
		return false, err
	}
	return equality.Semantic.DeepEqual(wanted, live), nil
}

func (a applier) apply(ctx context.Context, child runtime.ApplyConfiguration) error {
	if err := a.Apply(ctx, child, client.ForceOwnership); err != nil {
		return err
	}
	ctrl.LoggerFrom(ctx).Info("Applied a child")
	return nil
}

func childLabels(app *App) map[string]string {
	return map[string]string{nameLabel: app.Name, managedBy: manager}
}

func owner(app *App) *meta.OwnerReferenceApplyConfiguration {
	return meta.OwnerReference().WithAPIVersion(groupVersion.String()).WithKind("App").
		WithName(app.Name).WithUID(app.UID).WithController(true).WithBlockOwnerDeletion(true)
}

func (a applier) configMap(ctx context.Context, app *App) error {
	if done, err := inStep(ctx, a.Client, app, &corev1.ConfigMap{}, shapeConfigMap); done || err != nil {
		return err
	}
	return a.apply(ctx, core.ConfigMap(app.Name, app.Namespace).WithLabels(childLabels(app)).WithOwnerReferences(owner(app)).
		WithData(configData(app)))
}

func (a applier) service(ctx context.Context, app *App) error {
	if done, err := inStep(ctx, a.Client, app, &corev1.Service{}, shapeService); done || err != nil {
		return err
	}
	port := core.ServicePort().WithName("http").WithPort(80).WithTargetPort(intstr.FromString("http"))
	spec := core.ServiceSpec().WithClusterIP(corev1.ClusterIPNone).WithSelector(selector(app)).WithPorts(port)
	if upgraded {
		spec.WithPublishNotReadyAddresses(true)
	}
	return a.apply(ctx, core.Service(app.Name, app.Namespace).WithLabels(childLabels(app)).WithOwnerReferences(owner(app)).WithSpec(spec))
}

func (a applier) deployment(ctx context.Context, app *App) (*appsv1.Deployment, error) {
	live := &appsv1.Deployment{}
	if done, err := inStep(ctx, a.Client, app, live, shapeDeployment); done || err != nil {
		return live, err
	}
	container := core.Container().WithName("app").WithImage(app.Spec.Image).
		WithPorts(core.ContainerPort().WithName("http").WithContainerPort(8080)).
		WithEnvFrom(core.EnvFromSource().WithConfigMapRef(core.ConfigMapEnvSource().WithName(app.Name))).
		WithResources(core.ResourceRequirements().WithRequests(requests.DeepCopy()))
	deployment := apps.Deployment(app.Name, app.Namespace).WithLabels(childLabels(app)).WithOwnerReferences(owner(app)).
		WithSpec(apps.DeploymentSpec().WithReplicas(app.Spec.Replicas).
			WithSelector(meta.LabelSelector().WithMatchLabels(selector(app))).
			WithTemplate(core.PodTemplateSpec().WithLabels(selector(app)).WithSpec(core.PodSpec().WithContainers(container))))
	if upgraded {
		deployment.Spec.WithMinReadySeconds(minReadySeconds)
	}
	if err := a.apply(ctx, deployment); err != nil {
		return nil, err
	}
	// The status is still of the generation before, which is all that readiness needs to know.
	live.Generation = ptr.Deref(deployment.Generation, 0)
	return live, nil
}
