package product_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/krispr/krispr/internal/testenv"
	"github.com/krispr/krispr/internal/testenv/oracle"
)

func TestEveryFaultIsReportedWithItsLine(t *testing.T) {
	dir := testenv.Dir(t, "10-a.yaml", `apiVersion: krispr.dev/v1
kind: ContainerMutator
metadata:
  name: logs
spec:
  container:
    image: a
    volumeMount: []
    ports:
      - containerPort: 70000
    args: ["${{ workload.nme }}"]
  volumes:
    - {name: v, emptyDir: {}}
  params:
    size: {type: int, default: 9, max: 5}
`, "20-b.YML", "# second\n"+testenv.Doc("ContainerMutator", "logs", "{container: {image: b}, volumes: [{name: v, hostPath: {path: /}}]}"), "30-c.json", "{\n\"a\": ]")
	r := try(t, "", "check", "-m", dir)
	testenv.Equal(t, "status", r.Status, 2)
	testenv.Equal(t, "faults", strings.ReplaceAll(r.Stderr, dir+"/", ""), `krispr: 10-a.yaml:8: spec.container: unknown field "volumeMount"; did you mean "volumeMounts"?
10-a.yaml:10: spec.container.ports[70000].containerPort: must be between 1 and 65535
10-a.yaml:11: spec.container.args[0]: the expression `+"`workload.nme`"+` does not compile: workload has no "nme"; did you mean "name"?
10-a.yaml:15: spec.params.size.default: must be at most 5
20-b.YML:5: metadata.name: the name "logs" is already used at 10-a.yaml:4
20-b.YML:6: spec.volumes: the volume "v" is defined differently by logs at 10-a.yaml:13
30-c.json:2: invalid JSON: expected a value, found ']'
`)
}

func TestBadConfigs(t *testing.T) {
	container := func(fields string) string {
		return testenv.Doc("ContainerMutator", "a", "{container: {image: a, "+fields+"}}")
	}
	for config, want := range map[string]string{
		testenv.Doc("ContainerMutator", "a", "{}"):                        "spec.container: is required",
		testenv.Doc("ContainerMutator", "a", "{container: {name: a}}"):    "spec.container.image: is required",
		testenv.Doc("ContainerMutator", "A_b", "{container: {image: a}}"): "metadata.name: must be",
		testenv.Doc("ContainerMutater", "a", "{}"):                        `did you mean "ContainerMutator"`,
		"apiVersion: v1\nkind: ConfigMap\n":                               "apiVersion: expected krispr.dev/v1",
		container("Args: [a]"):                                            `did you mean "args"`,
		container("image: b"):                                             `"image" is given twice`,
		container("args: [1]"):                                            "put it in quotes",
		container("restartPolicy: always"):                                "restartPolicy",
		container("imagePullPolicy: always"):                              "must be one of Always",
		container("env: [{name: A}, {name: A}]"):                          "used twice",
		container("resources: {limits: {memory: lots}}"):                  "expected a quantity",
		container("resources: {limits: {cpu: 1}, requests: {cpu: 2}}"):    "more than the limit",
		container("volumeMounts: [{name: v, mountPath: /v}]"):             `no mutator defines the volume "v"`,
		container("livenessProbe: {periodSeconds: 1}"):                    "needs exactly one of",
		container(`args: ["${{ 1 + }}"]`):                                 "does not compile",
		container(`args: ["${{ params.x }}"]`):                            `params has no "x"`,
		container(`args: ["${{ 1"]`):                                      "never closed",
		container(`ports: [{containerPort: "80${{ 1 }}"}]`):               "one whole expression",
		container(`ports: [{containerPort: "${{ 'http' }}"}]`):            "expected a number",
		strings.Replace(container("startupProbe: {exec: {command: [a]}}"), "spec: {", "spec: {type: init, ", 1): "plain init container",
		sidecar("a", "1", "type: sidcar"):                                                                                       "not one of sidecar, init, container",
		sidecar("a", "1", "labels: {a: 'no spaces'}"):                                                                           "spec.labels.a",
		sidecar("a", "1", "annotations: {krispr.dev/injected: x}"):                                                              "only Krispr writes",
		sidecar("a", "1", "match: {percent: 101}"):                                                                              "between 0 and 100",
		sidecar("a", "1", "match: {when: '1 + 1'}"):                                                                             "not true or false",
		sidecar("a", "1", "match: {namespaces: ['[a']}"):                                                                        "not a valid glob",
		sidecar("a", "1", "match: {selector: {matchExpressions: [{key: a, operator: Is}]}}"):                                    "spec.match.selector",
		sidecar("a", "1", "params: {p: {default: x, enum: [a]}}"):                                                               "must be one of a",
		sidecar("a", "1", "params: {p: {default: off}}"):                                                                        "put it in quotes",
		sidecar("a", "1", "params: {p: {type: bool}}"):                                                                          "default: is required",
		sidecar("a", "1", "canary: {container: {image: b}}"):                                                                    "spec.canary.match: is required",
		sidecar("a", "1", "canary: {match: {}, container: {name: B}}"):                                                          "spec.canary.container.name",
		sidecar("a", "1") + recall("{mutator: a, images: ['*:1']}"):                                                             "what a injects today",
		sidecar("a", "1", "canary: {match: {percent: 1}, container: {image: 'b:2'}}") + recall("{mutator: a, images: ['b:*']}"): "what a injects today",
		testenv.Doc("ExecMutator", "a", "{command: [x], revision: '3'}") + recall("{mutator: a, revisions: ['3']}"):             "what a injects today",
		recall("{mutator: a}"):                                                    "needs images or revisions",
		recall("{mutator: a, revisions: [12345e10]}"):                             "put it in quotes",
		testenv.Doc("ExecMutator", "a", "{command: []}"):                          "spec.command: is required",
		testenv.Doc("ExecMutator", "a", "{command: [./none]}"):                    "./none cannot be run",
		testenv.Doc("ExecMutator", "a", "{command: [x], timeout: 5}"):             "expected a duration",
		testenv.Doc("PodCheck", "a", "{rules: [{expression: 'nope'}]}"):           "undeclared reference",
		testenv.Doc("Settings", "a", "{}") + testenv.Doc("Settings", "b", "{}"):   "only one Settings",
		testenv.Doc("Settings", "a", "{workloads: [{kind: W, paths: ['a[0]']}]}"): "dotted path",
	} {
		fails(t, "", []string{"check", "-m", configDir(t, config)}, "config.yaml:", want)
	}
}

func TestABadMountNeverStripsSidecars(t *testing.T) {
	good := configDir(t, sidecar("logs", "1"))
	built := mutate(t, good, day0, web)
	fails(t, built, []string{"mutate", "-m", good, "-m", "nowhere"}, "nowhere: the config directory does not exist")
	fails(t, built, []string{"mutate", "-m", good, "-m", testenv.Dir(t, "a.yaml", "# empty\n", "sub/b.yaml", sidecar("b", "1"))}, "holds no Krispr document")
}

func TestAMountedConfigMapLoads(t *testing.T) {
	dir := testenv.Dir(t, "..2026/b.yaml", sidecar("b", "1"), "a.json", oracle.JSON(oracle.Objects(t, sidecar("a", "1"))[0]),
		".hidden.yaml", "broken: [", "kustomization.yaml", "resources: []", "README.md", "[")
	testenv.Check(t, os.Symlink("..2026", filepath.Join(dir, "..data")))
	testenv.Check(t, os.Symlink("..data/b.yaml", filepath.Join(dir, "b.yaml")))
	out := run(t, web, "mutate", "-m", configDir(t, sidecar("z", "1")), "-m", dir)
	testenv.Equal(t, "containers", oracle.Containers(oracle.Pod(t, out)), "z a b | app")
}

func TestTheRevisionIsOfWhatIsInjected(t *testing.T) {
	build := func(spec string) string {
		return mutate(t, configDir(t, testenv.Doc("ContainerMutator", "a", spec)), day0, web)
	}
	base := build("{container: {image: a, args: [x]}, labels: {k: v, l: w}}")
	testenv.Equal(t, "spelt otherwise", build(`{labels: {l: "w", k: v}, type: sidecar, position: first, volumes: [], match: {percent: 100}, required: true, # c
  container: {args: [x], name: a, restartPolicy: Always, image: a}, canary: {match: {percent: 0}, container: {image: b}}}`), base)
	testenv.Equal(t, "only the config's fields", oracle.JSON(oracle.Get(oracle.Pod(t, base), "spec", "initContainers", "a")),
		`{"args":["x"],"image":"a","name":"a","restartPolicy":"Always"}`)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := func(bom, unit string) func(string) string {
		return func(text string) string { return bom + regexp.MustCompile(`(?s).`).ReplaceAllString(text, unit) }
	}
	want := oracle.Meaning(t, mutate(t, configDir(t, logs("1")), day0, web))
	for name, save := range map[string]func(string) string{
		"BOM":             func(s string) string { return "\ufeff" + s },
		"CRLF":            strings.NewReplacer("\n", "\r\n").Replace,
		"trailing spaces": strings.NewReplacer("\n", " \t\n").Replace,
		"no last newline": strings.TrimSpace,
		"UTF-16LE":        utf16("\xff\xfe", "${0}\x00"),
		"UTF-16BE":        utf16("\xfe\xff", "\x00${0}"),
	} {
		config, manifests := testenv.Dir(t, "LOGS.YAML", save(logs("1"))), testenv.Dir(t, "Web.YML", save(web))
		testenv.Equal(t, name, oracle.Meaning(t, mutate(t, config, day0, "", manifests)), want)
	}
}
