// Package testenv finds what tests need from outside: the shared inputs, the
// tools and the krispr binary. What is missing skips a test, or fails it when CI=true.
package testenv

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// Root returns a path in the checkout.
func Root(elements ...string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{filepath.Dir(file), "..", ".."}, elements...)...)
}

// Missing ends a test that lacks something.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is missing", what)
	}
	t.Skipf("%s is missing", what)
}

// Shared returns a path in the directory of test inputs that lies beside the checkout.
func Shared(t testing.TB, elements ...string) string {
	t.Helper()
	path := Root(append([]string{"..", "shared"}, elements...)...)
	if _, err := os.Stat(path); err != nil {
		Missing(t, path)
	}
	return path
}

var installTools = sync.OnceValues(func() ([]byte, error) { return exec.Command("bash", Root(".ci", "tools")).CombinedOutput() })

// Tool returns the path of a program from conda-forge, and installs them all if need be.
func Tool(t testing.TB, name string) string {
	t.Helper()
	if output, err := installTools(); err != nil {
		Missing(t, name+" ("+strings.TrimSpace(string(output))+")")
	}
	return Root(".tools", "bin", name)
}

// OnPath returns the path of a program that the system should have.
func OnPath(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name)
	}
	return path
}

var (
	binDir string
	build  = sync.OnceValues(func() ([]byte, error) {
		cmd := exec.Command("go", "build", "-ldflags=-s -w", "-o", filepath.Join(binDir, "krispr"), "./cmd/krispr")
		cmd.Dir = Root()
		return cmd.CombinedOutput()
	})
)

// Main runs the tests of a package that uses Binary.
func Main(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "krispr-test-"); err == nil {
		err = os.Chmod(binDir, 0o755)
	}
	if err != nil {
		panic(err)
	}
	status := m.Run()
	_ = os.RemoveAll(binDir)
	os.Exit(status)
}

// Binary returns the path of krispr, built from the checkout.
func Binary(t testing.TB) string {
	t.Helper()
	if output, err := build(); err != nil {
		t.Fatalf("go build: %v\n%s", err, output)
	}
	return filepath.Join(binDir, "krispr")
}

// Result is how a program ended.
type Result struct {
	Stdout, Stderr string
	Status         int
}

// Try runs a command to its end.
func Try(t testing.TB, cmd *exec.Cmd, stdin string) Result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	if cmd.Stdout, cmd.Stderr = &stdout, &stderr; cmd.Stdin == nil {
		cmd.Stdin = strings.NewReader(stdin)
	}
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatalf("%v: %v", cmd.Args, err)
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Status: cmd.ProcessState.ExitCode()}
}

// Run runs a command that must succeed, and returns its output.
func Run(t testing.TB, cmd *exec.Cmd, stdin string) string {
	t.Helper()
	r := Try(t, cmd, stdin)
	if r.Status != 0 {
		t.Fatalf("%v: exit %d\n%s%.2000s", cmd.Args, r.Status, r.Stderr, r.Stdout)
	}
	return r.Stdout
}

// Krispr returns a command that runs the binary.
func Krispr(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	return exec.Command(Binary(t), args...)
}

// Read returns a file's content.
func Read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	Check(t, err)
	return string(data)
}

// Write writes a file, and the directories above it. A script is made executable.
func Write(t testing.TB, path, content string) {
	t.Helper()
	mode := fs.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	Check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	Check(t, os.WriteFile(path, []byte(content), mode))
}

// Dir returns a new directory with files in it, given as name and content in turn.
func Dir(t testing.TB, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		Write(t, filepath.Join(dir, files[i]), files[i+1])
	}
	return dir
}

// Manifests lists the YAML and JSON files under dir.
func Manifests(t testing.TB, dir string) []string {
	t.Helper()
	var paths []string
	Check(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if ext := filepath.Ext(path); ext == ".yaml" || ext == ".yml" || ext == ".json" {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

// Check ends the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Contains fails the test for each part that text lacks.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.4000s", part, text)
		}
	}
}

// Equal fails the test if got is not want.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

// Doc returns a config document. spec is YAML on one line.
func Doc(kind, name, spec string) string {
	return "---\napiVersion: krispr.dev/v1\nkind: " + kind + "\nmetadata: {name: " + name + "}\nspec: " + spec + "\n"
}
