package product_test

import (
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/kio"

	"github.com/krispr/krispr/internal/testenv"
	"github.com/krispr/krispr/internal/testenv/oracle"
)

func resourceList(functionConfig string) string {
	item := strings.Replace(web, "name: web", "name: web\n  annotations:\n    internal.config.kubernetes.io/path: web.yaml", 1)
	return "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n- " + strings.ReplaceAll(strings.TrimSpace(item), "\n", "\n  ") +
		"\nfunctionConfig: " + functionConfig + "\n"
}

func TestTheFunction(t *testing.T) {
	config := sidecar("logs", "1", "labels: {at: '${{ workload.namespace }}.${{ vars.env }}'}") + sidecar("app", "1")
	dir, inline := configDir(t, config), oracle.Meaning(t, config)
	for functionConfig, now := range map[string]string{
		"{apiVersion: krispr.dev/v1, kind: Krispr, metadata: {name: k}, spec: {mutators: [" + dir + "], namespace: shop, vars: {env: prod}}}": "none",
		"{kind: Krispr, spec: {inline: " + inline + ", namespace: shop, vars: {env: prod}, now: " + day0 + ", pause: 0}}":                     day0,
		"{apiVersion: v1, kind: ConfigMap, data: {mutators: " + dir + ", namespace: shop, vars.env: prod, now: '" + day1 + "', pause: 1d}}":   day1,
	} {
		in := resourceList(functionConfig)
		r := try(t, in, "fn")
		testenv.Equal(t, "with no command", run(t, in), r.Stdout)
		testenv.Equal(t, "changed lines", len(oracle.LostLines(in, r.Stdout)), 0)
		testenv.Contains(t, r.Stderr, "warning", "app is skipped")

		reader := kio.ByteReader{Reader: strings.NewReader(r.Stdout), OmitReaderAnnotations: true}
		items, err := reader.Read()
		testenv.Check(t, err)
		testenv.Equal(t, "pod", oracle.JSON(oracle.Pod(t, items[0].MustString())), oracle.JSON(oracle.Pod(t, mutate(t, dir, now, web, "-n", "shop", "--var", "env=prod"))))
		testenv.Contains(t, reader.Results.MustString(), "mutated: injected logs", "severity: warning", "kind: Deployment", "path: web.yaml")
	}
}

func TestTheFunctionFails(t *testing.T) {
	for functionConfig, cause := range map[string]string{
		"{kind: Krispr, spec: {mutator: [a]}}":   `<stdin>:19: functionConfig.spec: unknown field "mutator"; did you mean "mutators"?`,
		"{kind: ConfigMap, data: {namspace: a}}": `did you mean "namespace"?`,
		"{kind: Secret}":                         "expected Krispr or ConfigMap",
		"null":                                   "mutators.d: the config directory does not exist",
		"{kind: Krispr, spec: {inline: " + oracle.Meaning(t, sidecar("a", "1", "typ: init")) + "}}":                `<stdin>:19: spec: unknown field "typ"`,
		"{kind: Krispr, spec: {inline: " + oracle.Meaning(t, sidecar("a", "1", "match: {namespaces: [a]}")) + "}}": "or set it in the functionConfig",
	} {
		r := try(t, resourceList(functionConfig), "fn")
		list := oracle.Objects(t, r.Stdout)[0]
		testenv.Equal(t, "status", r.Status, 2)
		testenv.Equal(t, "items", oracle.JSON(list["items"]), "[]")
		testenv.Equal(t, "severity", oracle.Text(oracle.Items(list["results"])[0], "severity"), "error")
		testenv.Contains(t, r.Stderr, cause)
	}
	fails(t, web, nil, "for plain manifests use krispr mutate")
}
