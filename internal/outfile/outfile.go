// Package outfile is the one way in which goodsim writes a file: whole or not at all, and through any link.
package outfile

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A temporary file is called .goodsim-HOST-PID-RANDOM.tmp, so that a later write can tell whether its writer lives.
// The libraries for this name theirs otherwise, and some put them in TMPDIR.
const prefix, suffix = ".goodsim-", ".tmp"

// Write replaces a file once the new content is on the disk. An existing file keeps its permissions.
func Write(path string, content []byte, mode fs.FileMode) error {
	file, target, err := begin(path, mode)
	if err != nil {
		return err
	}
	if old, err := os.Stat(target); err == nil {
		_ = file.Chmod(old.Mode().Perm()) // some file systems have none
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), target)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}

// Check reports, before any work, what would keep [Write] from starting.
func Check(path string) error {
	file, _, err := begin(path, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

// begin makes a temporary file beside the one that the path leads to.
func begin(path string, mode fs.FileMode) (file *os.File, target string, err error) {
	if target, err = pastLinks(path); err != nil {
		return nil, "", err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, "", errors.New("that is a folder, a pipe or a device; name a file")
	}
	folder, _ := filepath.Split(target)
	clearStale(folder)
	name := fmt.Sprintf("%s%s-%d-%s%s", prefix, host(), os.Getpid(), rand.Text()[:10], suffix)
	file, err = os.OpenFile(folder+name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, "", fmt.Errorf("make the folder %s first: %w", filepath.Clean(folder), fs.ErrNotExist)
	case err != nil:
		return nil, "", fmt.Errorf("no file can be made in the folder %s: %w", filepath.Clean(folder), errors.Unwrap(err))
	}
	return file, target, nil
}

// pastLinks also follows a link to a file that is not there yet. It cleans no path, as ".." may follow a linked folder.
func pastLinks(path string) (string, error) {
	const mostLinks = 40
	for range mostLinks {
		next, err := os.Readlink(path)
		if err != nil {
			return path, nil
		}
		if folder, _ := filepath.Split(path); !filepath.IsAbs(next) {
			next = folder + next
		}
		path = next
	}
	return "", errors.New("its links go round in a circle")
}

func host() string {
	name, _ := os.Hostname()
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(name)))
}

// cleared spares a sweep, which writes many files to one folder, from listing it each time.
var cleared sync.Map

func clearStale(folder string) {
	if _, isCleared := cleared.LoadOrStore(folder, true); isCleared {
		return
	}
	entries, _ := os.ReadDir(folder + ".")
	for _, entry := range entries {
		if isStale(entry) {
			_ = os.Remove(folder + entry.Name()) // it may be another user's
		}
	}
}

// isStale reports whether a file is a temporary one whose writer has died. For another machine's, only its age can tell.
func isStale(entry fs.DirEntry) bool {
	name, isOurs := strings.CutPrefix(entry.Name(), prefix)
	parts := strings.Split(name, "-")
	if !isOurs || !strings.HasSuffix(name, suffix) || len(parts) != 3 {
		return false
	}
	if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
		return true
	}
	pid, err := strconv.Atoi(parts[1])
	if err != nil || parts[0] != host() {
		return false
	}
	process, err := os.FindProcess(pid)
	return err != nil || errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
