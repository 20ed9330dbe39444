package config_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"regexp"
	"time"

	"github.com/krispr/krispr/pkg/config"
	"github.com/krispr/krispr/pkg/mutator"
)

func ExampleLoad() {
	pipeline, err := config.Load("../../mutators.d")
	if err != nil {
		log.Fatal(err)
	}
	manifests, err := os.ReadFile("../../examples/app/web.yaml")
	if err != nil {
		log.Fatal(err)
	}
	build := pipeline.Build(mutator.Options{Now: time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)})
	if manifests, err = build.Mutate(context.Background(), manifests); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", regexp.MustCompile(`krispr.dev/mutated-at.*`).Find(manifests))
	// Output: krispr.dev/mutated-at: "2026-03-01T12:00:00Z"
}
