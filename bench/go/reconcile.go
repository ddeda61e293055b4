package main

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// children brings each of an App's children into step, and sends nothing for one that already is.
type children interface {
	configMap(context.Context, *App) error
	service(context.Context, *App) error
	deployment(context.Context, *App) (*appsv1.Deployment, error)
}

type reconciler struct {
	client.Client
	children children
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	app := &App{}
	if err := r.Get(ctx, request.NamespacedName, app); err != nil || app.DeletionTimestamp != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}

	// As many requests in flight as the kit has: these two together, then the workload that needs them.
	var wave errgroup.Group
	wave.Go(func() error { return r.children.configMap(ctx, app) })
	wave.Go(func() error { return r.children.service(ctx, app) })
	if err := wave.Wait(); err != nil {
		return ctrl.Result{}, err
	}
	deployment, err := r.children.deployment(ctx, app)
	if err != nil {
		return ctrl.Result{}, err
	}

	status := &app.Status
	endpoint := fmt.Sprintf("%s.%s.svc:80", app.Name, app.Namespace)
	changed := meta.SetStatusCondition(&status.Conditions, readiness(app, deployment))
	if !changed && status.Endpoint == endpoint && status.ObservedGeneration == app.Generation {
		return ctrl.Result{}, nil
	}
	status.Endpoint, status.ObservedGeneration = endpoint, app.Generation
	// An update costs the server less than a patch or an apply.
	return ctrl.Result{}, r.Status().Update(ctx, app)
}

func readiness(app *App, deployment *appsv1.Deployment) metav1.Condition {
	ready := metav1.Condition{Type: "Ready", Status: "True", Reason: "Reconciled", ObservedGeneration: app.Generation}
	var progress string
	switch status, wanted := deployment.Status, app.Spec.Replicas; {
	case status.ObservedGeneration < deployment.Generation:
		progress = "its controller has not seen the latest spec"
	case status.UpdatedReplicas < wanted:
		progress = fmt.Sprintf("%d of %d replicas are updated", status.UpdatedReplicas, wanted)
	case status.AvailableReplicas < wanted:
		progress = fmt.Sprintf("%d of %d replicas are available", status.AvailableReplicas, wanted)
	default:
		return ready
	}
	ready.Status, ready.Reason = "False", "Progressing"
	ready.Message = fmt.Sprintf("Deployment %s/%s: %s", app.Namespace, app.Name, progress)
	return ready
}
