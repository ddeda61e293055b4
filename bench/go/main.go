// The benchmark's operator on controller-runtime, with its children written in either of two ways.
package main

import (
	"flag"
	"fmt"
	"os"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

func main() {
	mode := flag.String("mode", "update", "how children are written: update or apply")
	workers := flag.Int("concurrency", 16, "reconciles at a time")
	elect := flag.Bool("leader-elect", false, "work only while holding a Lease")
	flag.Parse()
	ctrl.SetLogger(zap.New())
	if err := run(*mode, *workers, *elect); err != nil {
		ctrl.Log.Error(err, "Cannot run")
		os.Exit(1)
	}
}

func run(mode string, workers int, elect bool) error {
	scheme := runtime.NewScheme()
	utilruntime.Must(corev1.AddToScheme(scheme))
	utilruntime.Must(appsv1.AddToScheme(scheme))
	scheme.AddKnownTypes(groupVersion, &App{}, &AppList{})
	metav1.AddToGroupVersion(scheme, groupVersion)

	// Built-in kinds travel as protobuf, and the queue puts fresh changes first: both are the defaults.
	config := ctrl.GetConfigOrDie()
	config.QPS = -1
	ours := cache.ByObject{Label: labels.SelectorFromSet(labels.Set{managedBy: manager})}
	mgr, err := ctrl.NewManager(config, ctrl.Options{
		Scheme:  scheme,
		Metrics: metrics.Options{BindAddress: "0"},

		LeaderElection:                elect,
		LeaderElectionID:              "bench-leader",
		LeaderElectionNamespace:       "bench-system",
		LeaderElectionReleaseOnCancel: true,

		Cache: cache.Options{
			DefaultTransform: cache.TransformStripManagedFields(),
			ByObject: map[client.Object]cache.ByObject{
				&corev1.ConfigMap{}: ours, &corev1.Service{}: ours, &appsv1.Deployment{}: ours,
			},
		},
		Client: client.Options{
			FieldOwner: manager,
			// A pass that read from before its own last write would send that write again.
			Cache: &client.CacheOptions{EnableReadYourWritesConsistency: new(true)},
		},
	})
	if err != nil {
		return err
	}

	r := &reconciler{Client: mgr.GetClient()}
	switch mode {
	case "update":
		r.children = updater{r.Client}
	case "apply":
		r.children = applier{r.Client}
	default:
		return fmt.Errorf("-mode is %q; use update or apply", mode)
	}
	// A child appears only because a pass made it, so that needs no second pass. Changes and deletions do.
	changed := builder.WithPredicates(predicate.Funcs{CreateFunc: func(event.CreateEvent) bool { return false }})
	err = ctrl.NewControllerManagedBy(mgr).
		For(&App{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Owns(&corev1.ConfigMap{}, changed).
		Owns(&corev1.Service{}, changed).
		Owns(&appsv1.Deployment{}, changed).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers, EnableWarmup: &elect}).
		Complete(r)
	if err != nil {
		return err
	}
	return mgr.Start(ctrl.SetupSignalHandler())
}
