package build

import (
	"bytes"
	"cmp"
	"context"

	"github.com/krispr/krispr/internal/core"
	"github.com/krispr/krispr/internal/manifest"
	"github.com/krispr/krispr/internal/podspec"
	"github.com/krispr/krispr/internal/rule"
	"github.com/krispr/krispr/internal/tree"
	"github.com/krispr/krispr/internal/workload"
)

// Each edits every document of the sources in parallel, and hands the results to use in order.
func (edit Editor) Each(ctx context.Context, sources []manifest.Source, use func(manifest.Piece, Edited) error) error {
	return manifest.Each(manifest.Pieces(sources, manifest.Split), func(piece manifest.Piece) (Edited, error) {
		if err := ctx.Err(); err != nil {
			return Edited{}, err
		}
		return edit(ctx, piece)
	}, use)
}

// Bytes edits manifests in memory, on the caller's goroutine. report, if not nil, sees each template.
func (edit Editor) Bytes(ctx context.Context, name string, data []byte, report func(Report)) ([]byte, error) {
	var out bytes.Buffer
	for piece, err := range manifest.Split(manifest.Bytes(name, data)) {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		edited, err := edit(ctx, piece)
		if err != nil {
			return nil, err
		}
		for i := 0; report != nil && i < len(edited.Reports); i++ {
			report(edited.Reports[i])
		}
		_ = piece.Write(&out, edited.Body) // a bytes.Buffer takes anything
	}
	return out.Bytes(), nil
}

// EachPod returns an Editor that applies change to every pod template, with no pause and no record.
func EachPod(change func(context.Context, *core.Run) (*tree.Node, error)) Editor {
	kinds := workload.NewKinds()
	return func(ctx context.Context, piece manifest.Piece) (Edited, error) {
		return Edit(piece, kinds.MayHold, func(root *tree.Node) (*tree.Node, []Report, error) {
			root, err := kinds.Rewrite(root, func(t workload.Template) (*tree.Node, error) {
				if fault := podspec.Readable(t.Node); fault != nil {
					return nil, piece.ErrorAt(fault.Offset, fault)
				}
				subject := &rule.Subject{Pod: t.Node, Workload: t.Identity(), Namespace: t.Namespace()}
				return change(ctx, core.NewRun(subject, core.Input{Template: &t}))
			})
			return root, nil, err
		})
	}
}
