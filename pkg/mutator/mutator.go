// Package mutator holds Krispr's one contract, and the pipeline that makes it safe.
//
// A [Mutator] is a pure function from manifest bytes to manifest bytes, as an
// io.Reader is the one shape of every input. A [Chain] of mutators is a mutator,
// and so is a [Pipeline], which adds the pause, the record, upgrades and removal.
// Package config loads a pipeline from a directory, and package webhook serves one.
package mutator

import (
	"context"
	"slices"
)

// Mutator changes manifests. It must be deterministic.
//
// In a [Pipeline] it is given one v1 Pod as JSON, whichever workload that came
// from, and may answer in JSON or YAML.
type Mutator interface {
	// Mutate never modifies its input, and is safe for concurrent use.
	Mutate(ctx context.Context, manifest []byte) ([]byte, error)
}

// Func makes a function a Mutator.
type Func func(ctx context.Context, manifest []byte) ([]byte, error)

// Mutate calls f.
func (f Func) Mutate(ctx context.Context, manifest []byte) ([]byte, error) { return f(ctx, manifest) }

// Chain returns a Mutator that gives each mutator the output of the one before,
// and stops at the first error.
func Chain(mutators ...Mutator) Mutator {
	mutators = slices.Clone(mutators)
	return Func(func(ctx context.Context, manifest []byte) ([]byte, error) {
		for _, m := range mutators {
			err := ctx.Err()
			if err == nil {
				manifest, err = m.Mutate(ctx, manifest)
			}
			if err != nil {
				return nil, err
			}
		}
		return manifest, nil
	})
}
