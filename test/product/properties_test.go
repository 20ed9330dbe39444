package product_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/krispr/krispr/internal/testenv"
	"github.com/krispr/krispr/internal/testenv/gen"
	"github.com/krispr/krispr/internal/testenv/oracle"
	"github.com/krispr/krispr/internal/testenv/review"
	"github.com/krispr/krispr/pkg/mutator"
)

// meddler changes what is there already, in the ways that a container mutator never does.
func meddler(g gen.Gen) mutator.Mutator {
	pull, mirror, flag, drop, reverse, tolerate := g.One(2), g.One(2), g.One(2), g.One(3), g.One(3), g.One(2)
	return mutator.Func(func(_ context.Context, data []byte) ([]byte, error) {
		value, err := oracle.Value(string(data))
		spec := oracle.Get(value, "spec").(oracle.Object)
		for _, c := range append(oracle.Items(spec["initContainers"]), oracle.Items(spec["containers"])...) {
			if pull {
				c["imagePullPolicy"] = "Always"
			}
			if mirror {
				c["image"] = "mirror/" + oracle.Text(c, "image")
			}
			if args, _ := c["args"].([]any); flag {
				c["args"] = append([]any{"-v"}, args...)
			}
			if drop && oracle.Get(c, "resources", "limits") != nil {
				delete(c, "resources")
			}
			if env, _ := c["env"].([]any); reverse && oracle.Get(env, "B") != nil {
				slices.Reverse(env)
			}
		}
		if list, _ := spec["tolerations"].([]any); tolerate {
			spec["tolerations"] = append(list, oracle.Object{"key": "gpu", "operator": "Exists"})
		}
		return []byte(oracle.JSON(value)), err
	})
}

// world is one seed's inputs.
type world struct {
	gen.Gen
	t *testing.T
}

func forSeeds(t *testing.T, property func(w world)) {
	t.Parallel()
	for seed := range uint64(250) {
		if !t.Run(fmt.Sprint(seed), func(t *testing.T) { property(world{gen.New(seed), t}) }) {
			return
		}
	}
}

func (w world) pipeline() *mutator.Pipeline {
	pipeline := load(w.t, configDir(w.t, w.Config()))
	if w.One(2) {
		return pipeline
	}
	pipeline, err := pipeline.With("meddler", "1", meddler(w.Gen))
	testenv.Check(w.t, err)
	return pipeline
}

func (w world) apply(m mutator.Mutator, text string) string {
	w.t.Helper()
	out, err := m.Mutate(context.Background(), []byte(text))
	if err != nil {
		w.t.Fatalf("%v in:\n%s", err, text)
	}
	return string(out)
}

func buildAt(p *mutator.Pipeline, days int) mutator.Mutator {
	return p.Build(mutator.Options{Now: time.Now().Truncate(24*time.Hour).AddDate(0, 0, days)})
}

func TestMutatingTwiceEqualsMutatingOnce(t *testing.T) {
	forSeeds(t, func(w world) {
		pipeline, text := w.pipeline(), w.Write(w.Workload())
		if w.One(2) {
			text = w.apply(buildAt(w.pipeline(), -100), text)
		}
		for _, first := range []mutator.Mutator{buildAt(pipeline, -50), pipeline} {
			once := w.apply(first, text)
			testenv.Equal(w.t, "again", w.apply(first, once), once)
			testenv.Equal(w.t, "with no stamp to write", w.apply(pipeline, once), once)
		}
		once := w.apply(buildAt(pipeline, -50), text)
		testenv.Equal(w.t, "once the stamp has expired", w.apply(buildAt(pipeline, 0), once), once)
	})
}

func TestRevertingGivesBackTheMeaning(t *testing.T) {
	forSeeds(t, func(w world) {
		object := w.Workload()
		text := w.Write(object)
		testenv.Equal(w.t, "the generated text", oracle.Meaning(w.t, text), oracle.JSON([]any{object}))
		for days := range 1 + w.IntN(2) {
			text = w.apply(buildAt(w.pipeline(), 20*days), text)
		}
		testenv.Equal(w.t, "reverted", oracle.Meaning(w.t, w.apply(mutator.Revert(), text)), oracle.JSON([]any{object}))
	})
}

func TestUpgradingEqualsInjectingAfresh(t *testing.T) {
	forSeeds(t, func(w world) {
		old, next, text := w.pipeline(), w.pipeline(), w.Write(w.Workload())
		unordered := func(text string) string {
			pod := oracle.Pod(w.t, text)
			for _, field := range []string{"initContainers", "containers"} {
				list, _ := oracle.Get(pod, "spec", field).([]any)
				slices.SortFunc(list, func(a, b any) int { return strings.Compare(oracle.Text(a, "name"), oracle.Text(b, "name")) })
			}
			return oracle.JSON(pod)
		}
		testenv.Equal(w.t, "upgraded", unordered(w.apply(next, w.apply(old, text))), unordered(w.apply(next, text)))
	})
}

func TestAPodFromABuiltManifestGetsNoPatch(t *testing.T) {
	forSeeds(t, func(w world) {
		pipeline, text := w.pipeline(), w.Write(w.Workload())
		for _, build := range []mutator.Mutator{buildAt(pipeline, -1), buildAt(pipeline, -30), pipeline} {
			built := oracle.Pod(w.t, w.apply(build, text))
			response := review.Send(w.t, handler(pipeline), "/mutate", review.Body(review.PodOf(w.t, built)))
			testenv.Equal(w.t, "patch for "+oracle.JSON(built), string(response.Patch)+response.AuditAnnotations["error"], "")
		}
	})
}

func TestThePatchGivesWhatMutateGives(t *testing.T) {
	forSeeds(t, func(w world) {
		pod := w.Pod()
		if w.One(2) {
			pod = oracle.Pod(w.t, w.apply(buildAt(w.pipeline(), gen.Pick(w.Gen, -1, -30, -30)), oracle.JSON(pod)))
		}
		if w.One(2) {
			pod = review.PodOf(w.t, pod)
		}
		dir := configDir(w.t, w.Config())
		h := handler(load(w.t, dir))
		response := review.Send(w.t, h, "/mutate", review.Body(pod))
		patched := review.Patched(w.t, pod, response)
		testenv.Equal(w.t, "patched", oracle.JSON([]any{patched}), oracle.Meaning(w.t, mutate(w.t, dir, "none", oracle.JSON(pod))))
		testenv.Equal(w.t, "a second patch", string(review.Send(w.t, h, "/mutate", review.Body(pod)).Patch), string(response.Patch))
		testenv.Equal(w.t, "a second call", string(review.Send(w.t, h, "/mutate", review.Body(patched)).Patch), "")
	})
}

func TestUnknownFieldsPassThrough(t *testing.T) {
	forSeeds(t, func(w world) {
		object := w.Workload()
		before := oracle.Pods(object)[0]
		before["futureTop"], before["spec"].(oracle.Object)["futurePolicy"] = w.Text(), oracle.Object{"big": json.Number("-9007199254740993")}
		after := oracle.Pod(w.t, w.apply(buildAt(w.pipeline(), 0), w.Write(object)))
		for _, path := range [][]string{{"futureTop"}, {"spec", "futurePolicy"}, {"spec", "containers", "app", "futureField"}} {
			testenv.Equal(w.t, fmt.Sprint(path), oracle.JSON(oracle.Get(after, path...)), oracle.JSON(oracle.Get(before, path...)))
		}
	})
}
