package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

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
