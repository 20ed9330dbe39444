//go:build e2e

// Package e2e_test tests Krispr with the real things: a control plane, kustomize, Helm and GoReleaser.
package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/krispr/krispr/internal/testenv"
	"github.com/krispr/krispr/internal/testenv/cluster"
	"github.com/krispr/krispr/internal/testenv/oracle"
)

var (
	plane   cluster.Cluster
	start   sync.Once
	started bool
)

func TestMain(m *testing.M) { testenv.Main(m, plane.Stop) }

// controlPlane returns the one cluster that all tests share, each in its own namespace.
func controlPlane(t *testing.T) *cluster.Cluster {
	t.Helper()
	start.Do(func() {
		plane.Start(t)
		// A DaemonSet needs a node to make a pod for.
		plane.Apply(t, `{apiVersion: v1, kind: Node, metadata: {name: node}}`)
		started = true
	})
	if !started {
		testenv.Missing(t, "the control plane")
	}
	return &plane
}

func krispr(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	return testenv.Run(t, testenv.Krispr(t, args...), stdin)
}

func logsConfig(t *testing.T, tag string, more ...string) string {
	return testenv.Dir(t, "logs.yaml", testenv.Doc("ContainerMutator", "logs", "{"+strings.Join(append(more, "container: {image: 'logs:"+tag+"'}"), ", ")+"}"))
}

// workload returns a manifest whose pods have the label app=name.
func workload(kind, name, image string) string {
	template := func(more string) string {
		return fmt.Sprintf("template: {metadata: {labels: {app: %s}}, spec: {%stolerations: [{operator: Exists}], containers: [{name: app, image: %q}]}}", name, more, image)
	}
	apiVersion, spec := "apps/v1", "selector: {matchLabels: {app: "+name+"}}, "+template("")
	switch kind {
	case "Deployment":
		spec += ", strategy: {type: Recreate}" // no pod ever gets ready here, so a rolling update would stall
	case "Job":
		apiVersion, spec = "batch/v1", template("restartPolicy: Never, ")
	case "CronJob":
		apiVersion, spec = "batch/v1", "schedule: '0 0 * * *', concurrencyPolicy: Forbid, jobTemplate: {spec: {"+template("restartPolicy: Never, ")+"}}"
	}
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {name: %s}\nspec: {%s}\n", apiVersion, kind, name, spec)
}

var controllers = []string{"Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob"}

// startCronJobs makes the controller think that each CronJob has missed a run.
func startCronJobs(t *testing.T, c *cluster.Cluster, namespace string) {
	t.Helper()
	for name := range strings.FieldsSeq(c.Kubectl(t, "-n", namespace, "get", "cronjobs", "-o", "name")) {
		c.Kubectl(t, "-n", namespace, "patch", name, "--subresource=status", "--type=merge", "-p", `{"status":{"lastScheduleTime":"`+daysAgo(2)+`"}}`)
	}
}

// podsByApp waits until the namespace has one pod for each of n apps.
func podsByApp(t *testing.T, c *cluster.Cluster, namespace string, n int) map[string]oracle.Object {
	t.Helper()
	var pods map[string]oracle.Object
	testenv.Eventually(t, func() string {
		all := c.Pods(t, namespace)
		pods = map[string]oracle.Object{}
		for _, pod := range all {
			pods[oracle.Text(pod, "metadata", "labels", "app")] = pod
		}
		return testenv.Want("pods and apps", fmt.Sprint(len(all), len(pods)), fmt.Sprint(n, n))
	})
	return pods
}

// images spells the images of a pod.
func images(pod oracle.Object) string {
	var all []string
	for _, container := range containers(pod) {
		all = append(all, oracle.Text(container, "image"))
	}
	return strings.Join(all, " ")
}

func containers(pod oracle.Object) []oracle.Object {
	return slices.Concat(oracle.Items(oracle.Get(pod, "spec", "initContainers")), oracle.Items(oracle.Get(pod, "spec", "containers")))
}

// awaitImages waits until the one pod of a namespace has these images.
func awaitImages(t *testing.T, c *cluster.Cluster, namespace, want string) {
	t.Helper()
	testenv.Eventually(t, func() string {
		var got []string
		for _, pod := range c.Pods(t, namespace) {
			got = append(got, images(pod))
		}
		return testenv.Want("images", strings.Join(got, "; "), want)
	})
}

func daysAgo(days int) string { return time.Now().AddDate(0, 0, -days).UTC().Format(time.RFC3339) }
