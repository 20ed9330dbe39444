package product_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/krispr/krispr/internal/testenv"
)

func blocks(t *testing.T, page, language string) []string {
	t.Helper()
	var found []string
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```").FindAllStringSubmatch(testenv.Read(t, testenv.Root(page)), -1) {
		found = append(found, match[1])
	}
	return found
}

func TestTheReadmesDiffIsWhatKrisprPrints(t *testing.T) {
	diff := try(t, web, "diff", "--now", day0, "-m", configDir(t, blocks(t, "README.md", "yaml")[0])).Stdout
	testenv.Contains(t, diff, strings.Split(blocks(t, "README.md", "diff")[0], "…")...)
	testenv.Contains(t, testenv.Read(t, testenv.Root(".ci", "run")), strings.Split(blocks(t, "README.md", "sh")[0], "\n")[1])
}

func TestTheConfigReferenceLoads(t *testing.T) {
	r := try(t, "", "check", "-m", configDir(t, strings.Join(blocks(t, "docs/config.md", "yaml"), "---\n")))
	testenv.Contains(t, r.Stderr, "the config is good: 2 mutators, 1 check, 1 recall")
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob(testenv.Root("docs", "*.md"))
	for _, page := range append(pages, testenv.Root("README.md")) {
		for _, link := range regexp.MustCompile(`\]\(([^)#]*)#?([^)]*)\)`).FindAllStringSubmatch(testenv.Read(t, page), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			data, err := os.ReadFile(target)
			if headings := strings.NewReplacer(" ", "-", ":", "").Replace(strings.ToLower(string(data))); err != nil || link[2] != "" && !strings.Contains(headings, "#-"+link[2]+"\n") {
				t.Errorf("%s: %s leads nowhere", page, link[0])
			}
		}
	}
}
