package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/krispr/krispr/internal/api"
	"github.com/krispr/krispr/internal/build"
	"github.com/krispr/krispr/internal/config"
	"github.com/krispr/krispr/internal/core"
)

// configFlags are the flags of every command that runs mutators.
type configFlags struct {
	mutators, vars []string
	pause          string
}

const defaultMutators = "mutators.d"

func (f *configFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.mutators, "mutators", "m", []string{defaultMutators}, "config `directory`; repeatable")
	flags.StringArrayVar(&f.vars, "var", nil, "`key=value` that expressions see in vars; repeatable")
	flags.StringVar(&f.pause, "pause", "", "how long a stamp is fresh, as a `duration` such as 14d; 0 turns the pause off")
	_ = cmd.MarkFlagDirname("mutators") // it fails only for a flag that does not exist
}

func (f *configFlags) options() (core.Options, error) {
	options := core.Options{Vars: map[string]string{}}
	for _, variable := range f.vars {
		key, value, ok := strings.Cut(variable, "=")
		if !ok || key == "" {
			return options, fmt.Errorf("--var: expected key=value, found %q", variable)
		}
		options.Vars[key] = value
	}
	if f.pause != "" {
		pause, err := api.ParseDuration(f.pause)
		if err != nil {
			return options, fmt.Errorf("--pause: %w, found %q", err, f.pause)
		}
		options.Pause = &pause
	}
	return options, nil
}

// buildFlags are the flags of every command that mutates manifests.
type buildFlags struct {
	configFlags
	namespace, now string
	force          bool
}

func (f *buildFlags) register(cmd *cobra.Command, defaultNow string) {
	f.configFlags.register(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&f.namespace, "namespace", "n", "", "namespace of the objects that give none")
	usage := "the stamp: an RFC 3339 `time`, git (HEAD's time), clock, or none"
	if defaultNow == "" {
		usage += " (default SOURCE_DATE_EPOCH, else clock)"
	}
	flags.StringVar(&f.now, "now", defaultNow, usage)
	flags.BoolVar(&f.force, "force", false, "mutate and stamp paused workloads too")
}

// builder loads the config. The context that it returns ends if the run is interrupted.
func (a *app) builder(ctx context.Context, f *buildFlags, inline ...config.Inline) (context.Context, build.Builder, *config.Config, error) {
	options, err := f.options()
	if err == nil {
		options.Force, options.Stamp = f.force, f.now != "none"
		options.Now, err = parseNow(ctx, f.now)
	}
	var directories []config.Directory
	if err == nil {
		directories, err = config.Read(f.mutators)
	}
	var loaded *config.Config
	if err == nil {
		loaded, err = config.Compile(directories, inline...)
	}
	if err != nil {
		return ctx, build.Builder{}, nil, err
	}
	if len(loaded.Programs) > 0 {
		ctx = a.interrupts.guard(ctx, func() {})
	}
	return ctx, build.Builder{Pipeline: loaded.Pipeline, Options: options, Namespace: f.namespace}, loaded, nil
}

// parseNow returns the time that --now stands for. With none, stamps are still judged by the default time.
func parseNow(ctx context.Context, now string) (time.Time, error) {
	switch epoch := os.Getenv("SOURCE_DATE_EPOCH"); {
	case (now == "" || now == "none") && epoch != "":
		return parseEpoch("SOURCE_DATE_EPOCH", epoch)
	case now == "" || now == "none" || now == "clock":
		return time.Now(), nil
	case now == "git":
		var stderr strings.Builder
		git := exec.CommandContext(ctx, "git", "-c", "log.showSignature=false", "log", "-1", "--format=%ct", "HEAD", "--")
		git.Stderr = &stderr
		output, err := git.Output()
		if err != nil {
			return time.Time{}, fmt.Errorf("--now git: %w\n%s", err, stderr.String())
		}
		return parseEpoch("--now git", strings.TrimSpace(string(output)))
	}
	t, err := time.Parse(time.RFC3339, now)
	if err != nil {
		return t, fmt.Errorf("--now: expected an RFC 3339 time such as 2026-01-31T12:00:00Z, git, clock or none, found %q", now)
	}
	return t, nil
}

func parseEpoch(origin, text string) (time.Time, error) {
	seconds, err := strconv.ParseUint(text, 10, 37) // up to the year 6325, which RFC 3339 can spell
	if err != nil {
		return time.Time{}, fmt.Errorf("%s: expected seconds since 1970, found %q", origin, text)
	}
	return time.Unix(int64(seconds), 0), nil
}

// choice is a flag that takes one of a few words. The first is its default.
type choice struct {
	value   string
	allowed []string
}

func addChoice(cmd *cobra.Command, name, shorthand, usage string, allowed ...string) *choice {
	c := &choice{value: allowed[0], allowed: allowed}
	cmd.Flags().VarP(c, name, shorthand, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)) // the flag is new
	return c
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("expected one of %s", strings.Join(c.allowed, ", "))
	}
	c.value = value
	return nil
}

func (a *app) registerWarnings(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.strict, "strict", false, "exit 1 if there is a warning")
	cmd.Flags().BoolVarP(&a.quiet, "quiet", "q", false, "print no summary")
}
