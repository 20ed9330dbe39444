package webhook_test

import (
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/krispr/krispr/pkg/container"
	"github.com/krispr/krispr/pkg/mutator"
	"github.com/krispr/krispr/pkg/webhook"
)

func ExampleHandler() {
	proxy, err := container.New(container.Spec{Container: corev1.Container{Name: "proxy", Image: "proxy:1"}})
	if err != nil {
		log.Fatal(err)
	}
	pipeline, err := new(mutator.Pipeline).With("proxy", "", proxy)
	if err != nil {
		log.Fatal(err)
	}
	handler := webhook.Handler(pipeline, webhook.Options{}) // for http.ListenAndServeTLS

	recorder := httptest.NewRecorder()
	handler.ServeHTTP(recorder, httptest.NewRequest(http.MethodPost, "/mutate", strings.NewReader(`{
		"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {
			"uid": "1", "kind": {"kind": "Pod"}, "namespace": "shop", "operation": "CREATE",
			"object": {"metadata": {"name": "web"}, "spec": {"containers": [{"name": "app"}]}}}}`)))
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(recorder.Body).Decode(&review); err != nil {
		log.Fatal(err)
	}
	var patch []struct{ Op, Path string }
	if err := json.Unmarshal(review.Response.Patch, &patch); err != nil {
		log.Fatal(err)
	}
	fmt.Println(patch)
	// Output: [{add /metadata/annotations} {add /spec/initContainers}]
}
