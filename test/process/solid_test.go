//go:build linux

package process_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/krispr/krispr/internal/testenv"
)

// limited runs krispr under a ulimit.
func limited(t *testing.T, limit string, args ...string) *exec.Cmd {
	return exec.Command(testenv.OnPath(t, "bash"), append([]string{"-c", "ulimit " + limit + `; exec "$0" "$@"`, testenv.Binary(t)}, args...)...)
}

const oneGiB = "-d 1048576"

// endless repeats a text for ever.
type endless string

func (e endless) Read(p []byte) (n int, _ error) {
	for n+len(e) <= len(p) {
		n += copy(p[n:], e)
	}
	return n, nil
}

func TestLimitsUnderAMemoryCap(t *testing.T) {
	config := testenv.Dir(t, "logs.yaml", logs("1"))
	bomb := web + "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("a%d: &a%d {<<: {k: [%s]}}\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	text := func(s string) io.Reader { return strings.NewReader(s) }
	for name, c := range map[string]struct {
		input io.Reader
		cause string
	}{
		"a document with no end":   {io.MultiReader(text(web), endless("# more\n")), "larger than 64 MiB"},
		"a line with no end":       {endless("x"), "larger than 64 MiB"},
		"JSON with no end":         {io.MultiReader(text(`{"a":"`), endless("x")), "larger than 64 MiB"},
		"deep flow":                {text(web + "x: " + strings.Repeat("[", 30<<20)), "200 levels"},
		"deep flow for kyaml":      {text(web + "x: &a " + strings.Repeat("[", 1<<20)), "200 levels"},
		"deep block":               {text("kind: Service\nx:\n" + strings.Repeat("- ", 1<<20)), "200 levels"},
		"an alias bomb":            {text(bomb), "100-fold"},
		"a sea of values":          {text(web + "x: [" + strings.Repeat("0,", 30<<20) + "]"), "values in one document"},
		"a sea of values in JSON":  {text(`{"x":[` + strings.Repeat("0,", 30<<20) + "0]}"), "values in one document"},
		"a sea of values to kyaml": {text(web + "x: &a [" + strings.Repeat("0,", 30<<20) + "]"), "values in one document"},
	} {
		cmd := limited(t, oneGiB, "mutate", "-m", config)
		cmd.Stdin = c.input
		r := testenv.Try(t, cmd, "")
		if r.Status != 2 || r.Stdout != "" || !strings.HasPrefix(r.Stderr, "krispr: <stdin>:") || !strings.Contains(r.Stderr, c.cause) {
			t.Errorf("%s: exit %d: %.300s", name, r.Status, r.Stderr)
		}
	}
	// Just inside the limit, it works.
	large := web + "data: |\n" + strings.Repeat("  "+strings.Repeat("x", 61)+"\n", 1_000_000)
	out := testenv.Run(t, limited(t, oneGiB, "mutate", "-m", config), large)
	testenv.Equal(t, "a 61 MiB workload", len(out) > len(large) && strings.Contains(out[:1000], "logs:1"), true)
}

// fleetDir returns a directory of files that are large enough for writing them to take a while.
func fleetDir(t *testing.T) (dir, content string) {
	dir, content = t.TempDir(), strings.Repeat("---\n"+web, 200)
	for i := range 30 {
		testenv.Write(t, fmt.Sprint(dir, "/", i, ".yaml"), content)
	}
	return dir, content
}

func leftovers(dir string) int {
	names, _ := filepath.Glob(dir + "/.krispr*")
	return len(names)
}

func TestAKilledRewriteLeavesEveryFileWhole(t *testing.T) {
	args := []string{"mutate", "--now", "none", "-m", testenv.Dir(t, "logs.yaml", logs("1"))}
	killed := 0
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		for _, drafts := range []int{1, 10, 20, 30} {
			dir, before := fleetDir(t)
			after, cmd := testenv.Run(t, testenv.Krispr(t, args...), before), testenv.Krispr(t, append(args, "-w", dir)...)
			testenv.Check(t, cmd.Start())
			done := make(chan error)
			go func() { done <- cmd.Wait() }()
			for running := true; running; {
				select {
				case err := <-done:
					if running = false; err != nil {
						killed++
					}
				case <-time.After(100 * time.Microsecond):
					if leftovers(dir) >= drafts {
						_ = cmd.Process.Signal(signal)
					}
				}
			}
			for _, path := range testenv.Manifests(t, dir) {
				if content := testenv.Read(t, path); content != before && content != after {
					t.Fatalf("%s is damaged after %v", path, signal)
				}
			}
			if signal == syscall.SIGTERM {
				testenv.Equal(t, "temporary files", leftovers(dir), 0)
			}
			testenv.Run(t, testenv.Krispr(t, append(args, "-w", dir)...), "")
			testenv.Equal(t, "after another run", testenv.Read(t, dir+"/29.yaml"), after)
		}
	}
	testenv.Equal(t, "some run was cut short", killed > 0, true)
}

func TestARewriteThatCannotFinishChangesNothing(t *testing.T) {
	config := testenv.Dir(t, "logs.yaml", logs("1"))
	unchanged := func(r testenv.Result, dir, cause string) {
		t.Helper()
		testenv.Contains(t, r.Stderr, "b.yaml: cannot write it: "+cause)
		testenv.Equal(t, "result", fmt.Sprint(r.Status, leftovers(dir), testenv.Read(t, dir+"/a.yaml") == web, strings.Count(testenv.Read(t, dir+"/b.yaml"), "logs")), "2 0 true 0")
	}
	// A limit on file size fails a write part of the way through, as a full disk does.
	dir := testenv.Dir(t, "a.yaml", web, "b.yaml", strings.Repeat("---\n"+web, 500))
	unchanged(testenv.Try(t, limited(t, "-f 64", "mutate", "-w", "-m", config, dir), ""), dir, "file too large")

	cmd := testenv.Krispr(t, "mutate", "-w", "-m", config, dir)
	for path, mode := range map[string]os.FileMode{filepath.Dir(dir): 0o755, config: 0o755, dir: 0o777, dir + "/a.yaml": 0o666, dir + "/b.yaml": 0o444} {
		testenv.Check(t, os.Chmod(path, mode))
	}
	if os.Geteuid() == 0 { // root may write any file
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	}
	unchanged(testenv.Try(t, cmd, ""), dir, "permission denied")
}

func TestOutputThatCannotBeWritten(t *testing.T) {
	dir, _ := fleetDir(t)
	shell := func(script string) testenv.Result {
		return testenv.Try(t, exec.Command(testenv.OnPath(t, "bash"), "-c", script, testenv.Binary(t), testenv.Dir(t, "logs.yaml", logs("1")), dir), "")
	}
	testenv.Equal(t, "a closed pipe", shell(`"$0" mutate -m "$1" "$2" | head -n 1`), testenv.Result{Stdout: "---\n"})
	full := shell(`"$0" mutate -m "$1" "$2" >/dev/full`)
	testenv.Equal(t, "a full disk", full.Status == 2 && strings.Contains(full.Stderr, "no space left"), true)
}

func TestLargeOutputWaitsOnDisk(t *testing.T) {
	args, tmp := []string{"mutate", "--now", "none", "-m", testenv.Dir(t, "logs.yaml", logs("1"))}, t.TempDir()
	t.Setenv("TMPDIR", tmp)
	const n = 40_000
	one, stream := testenv.Run(t, testenv.Krispr(t, args...), "---\n"+web), strings.Repeat("---\n"+web, n)
	testenv.Equal(t, "whole", testenv.Run(t, testenv.Krispr(t, args...), stream) == strings.Repeat(one, n), true)
	testenv.Equal(t, "printed before a late fault", testenv.Try(t, testenv.Krispr(t, args...), stream+"[").Stdout, "")
	left, _ := filepath.Glob(tmp + "/krispr*")
	testenv.Equal(t, "temporary files", len(left), 0)
}
