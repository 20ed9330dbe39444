package mutator_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"

	"github.com/krispr/krispr/pkg/mutator"
)

const pod = `apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  containers:
  - name: app # the service
    image: web:1
    futureField: kept
`

func alwaysPull(_ context.Context, pod *corev1.Pod) error {
	for i := range pod.Spec.Containers {
		pod.Spec.Containers[i].ImagePullPolicy = corev1.PullAlways
	}
	return nil
}

func ExampleChain() {
	mirror := mutator.Func(func(_ context.Context, manifest []byte) ([]byte, error) {
		return bytes.ReplaceAll(manifest, []byte("web:1"), []byte("mirror/web:1")), nil
	})
	out, err := mutator.Chain(mirror, mutator.Typed(alwaysPull)).Mutate(context.Background(), []byte(pod))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(out))
	// Output:
	// apiVersion: v1
	// kind: Pod
	// metadata:
	//   name: web
	// spec:
	//   containers:
	//   - name: app # the service
	//     image: mirror/web:1
	//     futureField: kept
	//     imagePullPolicy: Always
}

// A pipeline records what each mutator did, so the change can be taken out again without it.
func ExamplePipeline() {
	ctx := context.Background()
	pipeline, err := new(mutator.Pipeline).With("always-pull", "1", mutator.Typed(alwaysPull))
	if err != nil {
		log.Fatal(err)
	}
	mutated, err := pipeline.Mutate(ctx, []byte(pod))
	if err != nil {
		log.Fatal(err)
	}
	reverted, err := mutator.Revert().Mutate(ctx, mutated)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(bytes.Contains(mutated, []byte("imagePullPolicy: Always")), string(reverted) == pod)
	// Output: true true
}
