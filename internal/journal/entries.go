package journal

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// MaxSize is the most bytes in an entry's file.
const MaxSize = 4 << 20

// Subject says what a journal is about. No part of it may hold a password.
type Subject struct {
	// Kind is a word such as "node". Each kind has its own type of entry.
	Kind string `json:"kind"`
	// Store is where the store is, spelled the same by all holders.
	Store   string `json:"store"`
	Cluster string `json:"cluster"`
}

// header is the first line of an entry's file. The entry is the rest.
type header struct {
	Format int `json:"format"`
	Subject
	CRC32 uint32 `json:"crc32"`
}

// DefaultDir returns the user's state directory for sfnode. It never depends on
// the working directory: processes started in different places share it.
func DefaultDir() (string, error) {
	if runtime.GOOS == "windows" {
		local, err := os.UserCacheDir() // LocalAppData, which does not roam to other hosts
		return filepath.Join(local, "sfnode"), err
	}
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "sfnode"), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state", "sfnode"), err
}

func (s Subject) folder(dir string) (folder string, err error) {
	if dir == "" {
		if dir, err = DefaultDir(); err != nil {
			return "", err
		}
	}
	sum := sha256.Sum256([]byte(s.Store + "\n" + s.Cluster))
	return filepath.Abs(filepath.Join(dir, "journal", fmt.Sprintf("%s-%x", s.Kind, sum[:8])))
}

// Entries yields the sound entries of all holders of subject, past and present,
// the newest first. Any of them may be stale, or a copy from another host.
func Entries[Entry any](dir string, subject Subject) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		folder, err := subject.folder(dir)
		if err != nil {
			return
		}
		for _, file := range newestFirst(folder, isEntry) {
			content, _ := readContent(filepath.Join(folder, file.Name()))
			if entry := decode[Entry](content, subject); entry != nil && !yield(*entry) {
				return
			}
		}
	}
}

// Survey is what [Inspect] has found.
type Survey[Entry any] struct {
	Folder  string
	Entries []Entry
	Damaged int
}

// Inspect reads all entries of subject, and changes nothing.
func Inspect[Entry any](dir string, subject Subject) (survey Survey[Entry], err error) {
	if survey.Folder, err = subject.folder(dir); err == nil {
		survey.Entries = slices.Collect(Entries[Entry](dir, subject))
		survey.Damaged = len(newestFirst(survey.Folder, isEntry)) - len(survey.Entries)
	}
	return survey, err
}

func isEntry(name string) bool { return strings.HasSuffix(name, entrySuffix) }

func newestFirst(folder string, wanted func(name string) bool) (files []fs.FileInfo) {
	listed, _ := os.ReadDir(folder) // what cannot be listed is not there
	for _, file := range listed {
		if !wanted(file.Name()) {
			continue
		}
		if info, err := file.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortStableFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return files
}

func readContent(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, MaxSize))
}

func encode[Entry any](entry Entry, subject Subject) ([]byte, error) {
	body, err := json.Marshal(entry)
	if err != nil {
		return nil, err
	}
	body = append(body, '\n')
	head, err := json.Marshal(header{1, subject, crc32.ChecksumIEEE(body)})
	content := slices.Concat(head, []byte("\n"), body)
	if len(content) > MaxSize {
		return nil, fmt.Errorf("an entry of %d bytes is above the limit of %d", len(content), MaxSize)
	}
	return content, err
}

func decode[Entry any](content []byte, subject Subject) *Entry {
	var found header
	var entry Entry
	head, body, _ := bytes.Cut(content, []byte("\n"))
	if json.Unmarshal(head, &found) != nil || found != (header{1, subject, crc32.ChecksumIEEE(body)}) || json.Unmarshal(body, &entry) != nil {
		return nil
	}
	return &entry
}
