//go:build linux

package process_test

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/krispr/krispr/internal/testenv"
	"github.com/krispr/krispr/internal/testenv/cluster"
	"github.com/krispr/krispr/internal/testenv/oracle"
	"github.com/krispr/krispr/internal/testenv/review"
	"github.com/krispr/krispr/internal/testenv/serve"
)

func TestNoRequestIsDroppedBySwapsOrSIGTERM(t *testing.T) {
	config, mounted, first, second := t.TempDir(), t.TempDir(), serve.Certificates(t), serve.Certificates(t)
	pair := func(certs string) map[string]string {
		return map[string]string{"tls.crt": testenv.Read(t, certs+"/tls.crt"), "tls.key": testenv.Read(t, certs+"/tls.key")}
	}
	serve.Project(t, config, map[string]string{"logs.yaml": logs("1")})
	serve.Project(t, mounted, pair(first))
	w := serve.Start(t, exec.Command(testenv.RaceBinary(t), append(serve.Args(config, mounted), "--shutdown-delay=1s", "--log-level=info")...))

	var clients sync.WaitGroup
	var terminated atomic.Bool
	var answered atomic.Int64
	var image atomic.Value
	defer clients.Wait()
	defer w.Kill()
	pod := cluster.Pod("web")
	for i := range 50 {
		client := serve.Client(serve.TLS(t, first, second), i%2 == 0)
		clients.Go(func() {
			for ; ; time.Sleep(10 * time.Millisecond) {
				status, answer, err := w.Post(client, "/mutate?timeout=10s", review.Body(pod))
				// Once the port is closed, a caller is refused before it has sent anything.
				if terminated.Load() && errors.Is(err, syscall.ECONNREFUSED) {
					return
				} else if err != nil || status != http.StatusOK {
					t.Errorf("a request was dropped: %d, %v", status, err)
					return
				}
				got := oracle.Text(review.Patched(t, pod, review.Decode(t, answer)), "spec", "initContainers", "logs", "image")
				testenv.Contains(t, got, "logs:")
				image.Store(got)
				answered.Add(1)
			}
		})
	}
	await := func(want string, got func() string) {
		t.Helper()
		testenv.Eventually(t, func() string { return testenv.Want("state", got(), want) })
	}
	serves := func(want string) {
		t.Helper()
		seen := answered.Load()
		await(want+" true", func() string { return fmt.Sprint(image.Load(), " ", answered.Load() > seen+100) })
	}
	trusts := func(certs string) string {
		_, _, err := w.Post(serve.Client(serve.TLS(t, certs), false), "/mutate", review.Body(pod))
		return fmt.Sprint(err)
	}
	serves("logs:1")
	serve.Project(t, config, map[string]string{"new.yaml": logs("2")})
	serves("logs:2")
	serve.Project(t, mounted, pair(second))
	await("<nil>", func() string { return trusts(second) })

	serve.Project(t, config, map[string]string{"new.yaml": "broken: ["})
	serve.Project(t, mounted, map[string]string{"tls.crt": pair(first)["tls.crt"], "tls.key": pair(second)["tls.key"]})
	for _, what := range []string{"config", "certificate"} {
		await("0", func() string { return w.Metric(`krispr_reload_success{what="` + what) })
		testenv.Equal(t, "failures", w.Metric(`krispr_reload_failures_total{what="`+what) != "0", true)
	}
	serves("logs:2")
	testenv.Equal(t, "the last good certificate", trusts(second), "<nil>")
	serve.Project(t, config, map[string]string{"new.yaml": logs("3")})
	serves("logs:3")
	testenv.Contains(t, w.Get("/metrics"), `krispr_mutations_total{mutator="logs",reason="injected",revision="`, "krispr_certificate_expiry_timestamp_seconds 1.")
	testenv.Equal(t, "ready", w.Get("/readyz"), "200 ok\n")

	terminated.Store(true)
	testenv.Check(t, w.Cmd.Process.Signal(syscall.SIGTERM))
	await("503 shutting down\n", func() string { return w.Get("/readyz") })
	testenv.Check(t, w.Cmd.Wait())
	clients.Wait()
	testenv.Equal(t, "pod content in the log", strings.Contains(w.Log(t), "example.com/app"), false)
}

func TestTheServerUnderAbuse(t *testing.T) {
	certs := serve.Certificates(t)
	w := serve.Start(t, limited(t, oneGiB, append(serve.Args(testenv.Dir(t, "logs.yaml", logs("1")), certs), "--log-level=debug")...))
	trust, good := serve.TLS(t, certs), review.Body(cluster.Pod("web"))
	postWithin := func(timeout, body string) int {
		status, _, _ := w.Post(serve.Client(trust, false), "/mutate?timeout="+timeout, body)
		return status
	}
	post := func(body string) int { return postWithin("30s", body) }
	padded := func(field string) string { return strings.Replace(good, `"spec":{`, `"spec":{"x":`+field+",", 1) }

	// Slow clients stop in the handshake, in the header, and in a small and a large body.
	var slow sync.WaitGroup
	header := "POST /mutate HTTP/1.1\r\nHost: a\r\nContent-Length: "
	for i, sent := range []string{"", header, header + "100\r\n\r\n{", header + "30000000\r\n\r\n" + strings.Repeat(" ", 100_000)} {
		conn, err := net.Dial("tcp", w.Address)
		testenv.Check(t, err)
		if config := trust.Clone(); i > 0 {
			config.ServerName = "127.0.0.1"
			conn = tls.Client(conn, config)
		}
		slow.Go(func() {
			defer conn.Close()
			_ = conn.SetDeadline(time.Now().Add(time.Minute))
			_, _ = io.WriteString(conn, sent)
			if _, err := io.ReadAll(conn); errors.Is(err, os.ErrDeadlineExceeded) {
				t.Errorf("slow client %d was never cut off", i)
			}
		})
	}
	testenv.Equal(t, "an 18 MiB pod", post(padded(`"`+strings.Repeat(`\u003c`, 3<<20)+`"`)), http.StatusOK)

	var large sync.WaitGroup
	var served atomic.Int64
	bodies := []string{padded(`"` + strings.Repeat("x", 30<<20) + `"`), padded("[" + strings.Repeat("0,", 15<<20) + "0]")}
	for i := range 100 {
		large.Go(func() {
			// A client that is turned away while it still writes may see only the closed connection.
			switch status := postWithin("3s", bodies[i%2]); status {
			case http.StatusOK:
				served.Add(1)
			case http.StatusServiceUnavailable, http.StatusRequestTimeout, 0:
			default:
				t.Errorf("a large request got %d", status)
			}
		})
	}
	for range 20 {
		testenv.Equal(t, "a small request meanwhile", post(good), http.StatusOK)
	}
	large.Wait()
	slow.Wait()
	for _, body := range bodies {
		testenv.Equal(t, "a large request afterwards", post(body), http.StatusOK)
	}
	t.Logf("%d of 100 large requests served, in %.0f MB", served.Load(), w.PeakMB(t))

	huge, err := http.NewRequest(http.MethodPost, "https://"+w.Address+"/mutate", endless(" "))
	testenv.Check(t, err)
	huge.ContentLength = 1 << 40
	response, err := serve.Client(trust, true).Do(huge)
	testenv.Check(t, err)
	defer response.Body.Close()
	testenv.Equal(t, "a huge request", response.StatusCode, http.StatusRequestEntityTooLarge)

	trust.MaxVersion = tls.VersionTLS12
	testenv.Equal(t, "TLS 1.2", post(good), 0)
	testenv.Equal(t, "health", w.Get("/healthz"), "200 ok\n")
	testenv.Contains(t, w.Log(t), `"patch":"[{`)
}
