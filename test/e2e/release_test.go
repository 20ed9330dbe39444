//go:build e2e

package e2e_test

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/krispr/krispr/internal/testenv"
	"github.com/krispr/krispr/internal/testenv/cluster"
	"github.com/krispr/krispr/internal/testenv/oracle"
	"github.com/krispr/krispr/internal/testenv/review"
	"github.com/krispr/krispr/internal/testenv/serve"
)

func in(dir, name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = dir
	return cmd
}

// cleanClone commits the working tree to a new repository, tags it v0.3.1, and clones that by its URL.
func cleanClone(t *testing.T) string {
	t.Helper()
	origin, clone := t.TempDir(), filepath.Join(t.TempDir(), "krispr")
	testenv.Run(t, in(origin, "sh", "-ec", `git init -q; git --work-tree "$0" add -A
		git -c user.name=test -c user.email=test@example.com commit -qm test; git tag v0.3.1; git clone -q "file://$PWD" "$1"`, testenv.Root(), clone), "")
	return clone
}

// doesTheMainJob runs a binary away from the checkout.
func doesTheMainJob(t *testing.T, binary, version string) {
	t.Helper()
	dir := t.TempDir()
	testenv.Check(t, os.CopyFS(filepath.Join(dir, "mutators.d"), os.DirFS(testenv.Root("mutators.d"))))
	out := testenv.Run(t, in(dir, binary, "mutate"), workload("Deployment", "web", "a"))
	testenv.Equal(t, "containers", oracle.Containers(oracle.Pod(t, out)), "ca-bundle statsd log-shipper | app")
	testenv.Contains(t, testenv.Run(t, in(dir, binary, "version"), ""), "krispr "+version)
}

func TestTheReadmesFirstCommandOnACleanClone(t *testing.T) {
	command := regexp.MustCompile(`(?m)^go run .*`).FindString(testenv.Read(t, testenv.Root("README.md")))
	out := testenv.Run(t, in(cleanClone(t), "sh", "-c", "GOFLAGS=-trimpath CGO_ENABLED=0 "+command), "")
	testenv.Equal(t, "containers", oracle.Containers(oracle.Pod(t, out)), "ca-bundle statsd log-shipper | app")
}

func TestGoInstallFromAClone(t *testing.T) {
	bin, install := t.TempDir(), in(cleanClone(t), "go", "install", "-trimpath", "-buildvcs=true", "./cmd/krispr")
	install.Env = append(os.Environ(), "GOBIN="+bin, "CGO_ENABLED=0")
	testenv.Run(t, install, "")
	doesTheMainJob(t, filepath.Join(bin, "krispr"), "v0.3.1 (commit ")
}

func TestAGoReleaserSnapshot(t *testing.T) {
	clone := cleanClone(t)
	testenv.Run(t, in(clone, testenv.Tool(t, "goreleaser"), "release", "--snapshot", "--clean", "--timeout", "45m"), "")
	testenv.Contains(t, testenv.Read(t, filepath.Join(clone, "dist", "checksums.txt")),
		"linux_amd64.tar.gz", "linux_arm64.tar.gz", "darwin_amd64.tar.gz", "darwin_arm64.tar.gz", "windows_amd64.zip", "windows_arm64.zip")
	archives, _ := filepath.Glob(filepath.Join(clone, "dist", "*_"+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz"))
	unpacked := t.TempDir()
	testenv.Run(t, in(unpacked, "tar", "xzf", archives[0]), "")
	doesTheMainJob(t, filepath.Join(unpacked, "krispr"), "v0.3.1-SNAPSHOT-")
}

// No container engine is needed for this: it runs the Dockerfile's own build step.
func TestTheImagesBinary(t *testing.T) {
	dockerfile, out := testenv.Read(t, testenv.Root("Dockerfile")), t.TempDir()
	step := strings.ReplaceAll(regexp.MustCompile(`(?m)^RUN (make .*)`).FindStringSubmatch(dockerfile)[1], "/out", out)
	testenv.Run(t, in(cleanClone(t), "sh", "-c", "VERSION=v9.9.9; "+step), "")
	binary := filepath.Join(out, "krispr")
	doesTheMainJob(t, binary, "v9.9.9")

	file, err := elf.Open(binary)
	testenv.Check(t, err)
	defer file.Close()
	testenv.Equal(t, "static", file.Section(".interp") == nil, true)
	if info, err := os.Stat(binary); err != nil || info.Size() > 25e6 {
		t.Errorf("the binary is over 25 MB: %v, %v", info.Size(), err)
	}
	testenv.Contains(t, dockerfile, "\nUSER 65532:65532\n", "COPY --from=build /out/krispr ")
}

func TestAModuleOutsideTheCheckout(t *testing.T) {
	dir := testenv.Dir(t, "main.go", testenv.Read(t, testenv.Root("examples", "go", "main.go")), "go.sum", testenv.Read(t, testenv.Root("go.sum")),
		"go.mod", "module example.com/mine\ngo 1.26.0\nrequire github.com/krispr/krispr v0.0.0\nreplace github.com/krispr/krispr => "+testenv.Root()+"\n")
	testenv.Run(t, in(dir, "go", "build", "-mod=mod", "-o", "mine"), "")
	mine, config := filepath.Join(dir, "mine"), logsConfig(t, "1")
	check := func(pod oracle.Object) {
		testenv.Equal(t, "pod", oracle.Containers(pod)+" "+oracle.Text(pod, "metadata", "annotations", "PodModified"), "logs | app true")
	}
	check(oracle.Pod(t, testenv.Run(t, in(dir, mine, "-mutators", config), workload("Deployment", "web", "a"))))

	certs, address := serve.Certificates(t), cluster.FreeAddress(t)
	server := serve.Webhook{Address: address, Cmd: in(certs, mine, "-mutators", config, "-listen", address, "-tls-cert", "tls.crt", "-tls-key", "tls.key")}
	testenv.Check(t, server.Cmd.Start())
	defer server.Kill()
	testenv.Eventually(t, func() string {
		_, answer, err := server.Post(serve.Client(serve.TLS(t, certs), false), "/mutate", review.Body(cluster.Pod("web")))
		if err != nil {
			return err.Error()
		}
		check(review.Patched(t, cluster.Pod("web"), review.Decode(t, answer)))
		return ""
	})
}
