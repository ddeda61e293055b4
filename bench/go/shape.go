package main

// Each function here sets the fields that the operator owns and keeps the rest, the server's defaults among
// them. So a child that is in step comes out as it went in.

import (
	"os"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const (
	manager   = "bench"
	managedBy = "app.kubernetes.io/managed-by"
	nameLabel = "app.kubernetes.io/name"
)

// The upgraded release adds one field to each child.
var upgraded = os.Getenv("BENCH_UPGRADED") == "true"

const minReadySeconds = 5

var requests = corev1.ResourceList{"cpu": resource.MustParse("100m"), "memory": resource.MustParse("64Mi")}

func selector(app *App) map[string]string { return map[string]string{nameLabel: app.Name} }

func childMeta(app *App) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: app.Name, Namespace: app.Namespace}
}

func adopt(c client.Client, app *App, meta *metav1.ObjectMeta) error {
	metav1.SetMetaDataLabel(meta, nameLabel, app.Name)
	metav1.SetMetaDataLabel(meta, managedBy, manager)
	return controllerutil.SetControllerReference(app, meta, c.Scheme())
}

func configData(app *App) map[string]string {
	data := map[string]string{"MESSAGE": app.Spec.Message}
	if upgraded {
		data["LOG_LEVEL"] = "info"
	}
	return data
}

func shapeConfigMap(c client.Client, app *App, configMap *corev1.ConfigMap) error {
	configMap.Data = configData(app)
	return adopt(c, app, &configMap.ObjectMeta)
}

func shapeService(c client.Client, app *App, service *corev1.Service) error {
	service.Spec.ClusterIP = corev1.ClusterIPNone
	service.Spec.Selector = selector(app)
	service.Spec.Ports = []corev1.ServicePort{
		{Name: "http", Protocol: corev1.ProtocolTCP, Port: 80, TargetPort: intstr.FromString("http")},
	}
	if upgraded {
		service.Spec.PublishNotReadyAddresses = true
	}
	return adopt(c, app, &service.ObjectMeta)
}

func shapeDeployment(c client.Client, app *App, deployment *appsv1.Deployment) error {
	spec := &deployment.Spec
	spec.Replicas = new(app.Spec.Replicas)
	spec.Selector = &metav1.LabelSelector{MatchLabels: selector(app)}
	spec.Template.Labels = selector(app)
	if len(spec.Template.Spec.Containers) == 0 {
		spec.Template.Spec.Containers = make([]corev1.Container, 1)
	}
	container := &spec.Template.Spec.Containers[0]
	container.Name, container.Image = "app", app.Spec.Image
	container.Ports = []corev1.ContainerPort{{Name: "http", Protocol: corev1.ProtocolTCP, ContainerPort: 8080}}
	container.EnvFrom = []corev1.EnvFromSource{
		{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: app.Name}}},
	}
	container.Resources.Requests = requests.DeepCopy()
	if upgraded {
		spec.MinReadySeconds = minReadySeconds
	}
	return adopt(c, app, &deployment.ObjectMeta)
}
