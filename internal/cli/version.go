package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// release is set by the linker in release builds. Others tell what the Go tool recorded.
var release string

func describeVersion() string {
	version, details := release, runtime.Version()+" "+runtime.GOOS+"/"+runtime.GOARCH
	if info, ok := debug.ReadBuildInfo(); ok {
		if info.Main.Version != "(devel)" {
			version = cmp.Or(version, info.Main.Version)
		}
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				details = fmt.Sprintf("commit %.12s, %s", setting.Value, details)
			}
		}
	}
	return fmt.Sprintf("%s (%s)", cmp.Or(version, "devel"), details)
}

func (a *app) version() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  krispr version",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return a.print("krispr " + describeVersion() + "\n") },
	}
}
