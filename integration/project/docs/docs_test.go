// Package docs_test holds the manual to the tree and to the binary.
package docs_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

const root = "../../.."

func manual(t *testing.T) []string {
	t.Helper()
	pages, err := filepath.Glob(root + "/docs/*/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, pages)
	return pages
}

// groups returns the first group of each match.
func groups(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func anchors(page string) (names []string) {
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, heading := range groups(`(?m)^#+ (.*?)\r?$`, page) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
	}
	return names
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range append(manual(t), root+"/README.md", root+"/CONTRIBUTING.md", root+"/CHANGELOG.md") {
		for _, link := range groups(`\]\(([^):\s]+)\)`, fixture.Read(t, page)) {
			file, anchor, hasAnchor := strings.Cut(link, "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); assert.NoError(t, err, page) && hasAnchor {
				assert.Contains(t, anchors(fixture.Read(t, target)), anchor, "%s links to %s", page, link)
			}
		}
	}
}

// Messages, comments and deployment files send their readers to pages, and to headings in quotes.
func TestPagesNamedInTheCodeExist(t *testing.T) {
	mention := regexp.MustCompile(`(?:\\?"([^"\\]+)\\?" in )?\b(docs/[\w./-]+\.md)(?:#([\w-]+))?`)
	found := 0
	require.NoError(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && (entry.Name()[0] == '.' || entry.Name() == "target" || entry.Name() == "node_modules") {
			return filepath.SkipDir
		}
		if err != nil || !slices.Contains([]string{".go", ".java", ".sh", ".yml", ".yaml", ".json", ".service", ".html"}, filepath.Ext(path)) {
			return nil //nolint:nilerr // other tests make and remove files in the tree meanwhile
		}
		for _, match := range mention.FindAllStringSubmatch(fixture.Read(t, path), -1) {
			found++
			if page := filepath.Join(root, match[2]); assert.FileExists(t, page, path) {
				if match[1] != "" {
					assert.Contains(t, fixture.Read(t, page), "# "+match[1]+"\n", path)
				}
				if match[3] != "" {
					assert.Contains(t, anchors(fixture.Read(t, page)), match[3], path)
				}
			}
		}
		return nil
	}))
	require.NotZero(t, found)
}

func TestTheREADMEListsEveryPage(t *testing.T) {
	listed := groups(`\]\((docs/[\w./-]+)\)`, fixture.Read(t, root+"/README.md"))
	for _, page := range manual(t) {
		assert.Contains(t, listed, strings.TrimPrefix(filepath.ToSlash(page), root+"/"))
	}
}

func TestTheTableOfSettingsHasEveryFlag(t *testing.T) {
	documented := []string{"config", "help"} // the text above the table has these
	for _, cell := range groups("(?m)^\\| (`--[^|]*)", fixture.Read(t, root+"/docs/reference/daemon.md")) {
		documented = append(documented, groups(`--([\w-]+)`, cell)...)
	}
	help := fixture.Run(t, fixture.Sfnode(t, "serve", "--help")).Stdout
	require.ElementsMatch(t, groups(`(?m)^  (?:-\w, |    )--([\w-]+)`, help), documented)
}
