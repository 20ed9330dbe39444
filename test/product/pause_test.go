package product_test

import (
	"strings"
	"testing"

	"github.com/krispr/krispr/internal/testenv"
	"github.com/krispr/krispr/internal/testenv/oracle"
	"github.com/krispr/krispr/internal/testenv/review"
)

func logsImage(pod any) string { return oracle.Text(pod, "spec", "initContainers", "logs", "image") }

func recall(spec string) string { return testenv.Doc("Recall", "bad", spec) }

func TestThePauseInABuild(t *testing.T) {
	v1, v2 := configDir(t, sidecar("logs", "1")), configDir(t, sidecar("logs", "2"))
	built := mutate(t, v1, day0, web)
	restamped := func(stamp string) string { return strings.Replace(built, day0, stamp, 1) }
	for _, c := range []struct {
		name, input, config, now string
		flags                    []string
		tag, stamp, warning      string
	}{
		{name: "no stamp", input: web, config: v2, now: day1, tag: "2", stamp: day1},
		{name: "fresh", input: built, config: v2, now: day1, tag: "1", stamp: day0},
		{name: "fresh to the last second", input: built, config: v2, now: "2026-03-15T11:59:59Z", tag: "1", stamp: day0},
		{name: "expired, with a change", input: built, config: v2, now: day14, tag: "2", stamp: day14},
		{name: "expired, with no change", input: built, config: v1, now: day14, tag: "1", stamp: day0},
		{name: "edited", input: strings.Replace(built, "web:1", "web:2", 1), config: v2, now: day1, tag: "2", stamp: day1},
		{name: "edited, same config", input: strings.Replace(built, "web:1", "web:2", 1), config: v1, now: day1, tag: "1", stamp: day1},
		{name: "edited outside the template", input: strings.Replace(built, "spec:", "spec:\n  replicas: 3", 1), config: v2, now: day1, tag: "1", stamp: day0},
		{name: "only a comment is new", input: strings.Replace(built, "web:1", "web:1 # soon 2", 1), config: v2, now: day1, tag: "1", stamp: day0},
		{name: "forced", input: built, config: v2, now: day1, flags: []string{"--force"}, tag: "2", stamp: day1},
		{name: "forced, with no change", input: built, config: v1, now: day1, flags: []string{"--force"}, tag: "1", stamp: day1},
		{name: "recalled", input: built, config: configDir(t, sidecar("logs", "2"), recall("{mutator: logs, images: ['*/logs:1']}")), now: day1, tag: "2", stamp: day1},
		{name: "recalled and gone", input: built, config: configDir(t, recall("{mutator: logs, images: ['*:1']}")), now: day1, stamp: day1},
		{name: "something else is recalled", input: built, config: configDir(t, sidecar("logs", "2"), recall("{mutator: logs, images: ['*:0']}")), now: day1, tag: "1", stamp: day0},
		{name: "pause off", input: built, config: v2, now: day0, flags: []string{"--pause", "0"}, tag: "2", stamp: day0},
		{name: "a longer pause", input: built, config: v2, now: day14, flags: []string{"--pause", "15d"}, tag: "1", stamp: day0},
		{name: "a shorter pause in the config", input: built, config: configDir(t, sidecar("logs", "2"), testenv.Doc("Settings", "s", "{pause: 24h}")), now: day1, tag: "2", stamp: day1},
		{name: "malformed", input: restamped("yesterday"), config: v2, now: day1, tag: "2", stamp: day1, warning: "not an RFC 3339 time"},
		{name: "future", input: restamped("2026-03-02T13:00:01Z"), config: v2, now: day1, tag: "2", stamp: day1, warning: "in the future"},
		{name: "a little ahead", input: restamped("2026-03-02T13:00:00Z"), config: v2, now: day1, tag: "1", stamp: "2026-03-02T13:00:00Z"},
		{name: "nothing matches", input: web, config: configDir(t, sidecar("logs", "1", "match: {optIn: true}")), now: day1, stamp: day1},
		{name: "now is none", input: web, config: v1, now: "none", tag: "1"},
		{name: "now has a zone", input: web, config: v1, now: "2026-03-01T14:00:00+02:00", tag: "1", stamp: day0},
		{name: "opted out", input: annotated(`krispr.dev/inject: "false"`), config: v1, now: day1},
		{name: "opted out since", input: strings.Replace(built, "annotations:", "annotations:\n        krispr.dev/inject: 'false'", 1), config: v1, now: day1},
		{name: "corrupt record", input: strings.Replace(built, `{"v":1,`, `{"v":1`, 1), config: v2, now: day14, tag: "1", stamp: day0, warning: "corrupt"},
		{name: "newer record", input: strings.Replace(built, `{"v":1,`, `{"v":2,`, 1), config: v2, now: day14, tag: "1", stamp: day0, warning: "newer Krispr"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := try(t, c.input, append([]string{"mutate", "-q", "-m", c.config, "--now", c.now}, c.flags...)...)
			pod := oracle.Pod(t, r.Stdout)
			testenv.Equal(t, "tag", strings.TrimPrefix(logsImage(pod), "example.com/logs:"), c.tag)
			testenv.Equal(t, "stamp", oracle.Stamp(pod), c.stamp)
			testenv.Equal(t, "warned", r.Stderr != "", c.warning != "")
			testenv.Contains(t, r.Stderr, c.warning)
			if c.stamp == oracle.Stamp(oracle.Pod(t, c.input)) && logsImage(pod) == logsImage(oracle.Pod(t, c.input)) {
				testenv.Equal(t, "left alone", r.Stdout, c.input)
			}
		})
	}
}

func TestThePauseAtAdmission(t *testing.T) {
	v1, v2 := configDir(t, sidecar("logs", "1")), configDir(t, sidecar("logs", "2"))
	fresh := mutate(t, v1, daysAgo(13), web)
	revision := oracle.Items(oracle.Get(oracle.Objects(t, oracle.Record(oracle.Pod(t, fresh)))[0], "mutators"))[0]["rev"].(string)
	for name, c := range map[string]struct{ built, config, image string }{
		"no stamp":             {web, v2, "example.com/logs:2"},
		"fresh":                {fresh, v2, "example.com/logs:1"},
		"expired":              {mutate(t, v1, daysAgo(15), web), v2, "example.com/logs:2"},
		"edited":               {strings.Replace(fresh, "web:1", "web:2", 1), v2, "example.com/logs:1"},
		"recalled by image":    {fresh, configDir(t, sidecar("logs", "2"), recall("{mutator: logs, images: ['*:1']}")), "example.com/logs:2"},
		"recalled by revision": {fresh, configDir(t, sidecar("logs", "2"), recall("{mutator: logs, revisions: ['"+revision+"']}")), "example.com/logs:2"},
		"recalled and gone":    {fresh, configDir(t, recall("{mutator: logs, images: ['*:1']}")), ""},
		"another is recalled":  {fresh, configDir(t, sidecar("logs", "2"), recall("{mutator: other, images: ['*:1']}")), "example.com/logs:1"},
	} {
		pod := review.PodOf(t, oracle.Pod(t, c.built))
		patched := review.Patched(t, pod, review.Send(t, handler(load(t, c.config)), "/mutate", review.Body(pod)))
		testenv.Equal(t, name, logsImage(patched), c.image)
		testenv.Equal(t, name+": the webhook never writes a time", oracle.Stamp(patched), oracle.Stamp(pod))
	}
}

func TestTheDefaultTime(t *testing.T) {
	dir := configDir(t, sidecar("logs", "1"))
	t.Setenv("SOURCE_DATE_EPOCH", "1772366400")
	testenv.Equal(t, "stamp", oracle.Stamp(oracle.Pod(t, run(t, web, "mutate", "-m", dir))), day0)
	testenv.Equal(t, "clock", oracle.Stamp(oracle.Pod(t, mutate(t, dir, "clock", web))) >= daysAgo(1), true)
	t.Setenv("SOURCE_DATE_EPOCH", "soon")
	fails(t, web, []string{"mutate", "-m", dir}, "SOURCE_DATE_EPOCH", `"soon"`)
}
