package container_test

import (
	"context"
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"

	"github.com/krispr/krispr/pkg/container"
)

func ExampleNew() {
	proxy, err := container.New(container.Spec{
		Container: corev1.Container{Name: "proxy", Image: "proxy:1", Args: []string{"--for=${{ workload.name }}"}},
		AppEnv:    []corev1.EnvVar{{Name: "HTTP_PROXY", Value: "localhost:3128"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	out, err := proxy.Mutate(context.Background(), []byte(`apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
  - name: app
`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(out))
	// Output:
	// apiVersion: v1
	// kind: Pod
	// metadata: {name: web}
	// spec:
	//   containers:
	//   - name: app
	//     env:
	//     - name: HTTP_PROXY
	//       value: localhost:3128
	//   initContainers:
	//   - name: proxy
	//     image: proxy:1
	//     restartPolicy: Always
	//     args:
	//     - --for=web
}

func ExampleNew_invalid() {
	_, err := container.New(container.Spec{Container: corev1.Container{Name: "proxy"}})
	fmt.Println(err)
	// Output: spec.container.image: is required
}
