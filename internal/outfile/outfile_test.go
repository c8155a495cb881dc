package outfile

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestLinksAreFollowedAndPermissionsStay(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.Mkdir("in", 0o755))
	check(t, os.Symlink("../real", "in/link"))
	check(t, Write("in/link", []byte("first"), 0o600))
	check(t, Write("in/link", []byte("second"), 0o644))
	content, _ := os.ReadFile("real")
	info, err := os.Stat("real")
	check(t, err)
	if _, err := os.Readlink("in/link"); err != nil || string(content) != "second" || info.Mode().Perm() != 0o600 {
		t.Errorf("the link gives %v, and the file has %q and the mode %v", err, content, info.Mode())
	}
	check(t, os.Symlink("loop", "loop"))
	for path, want := range map[string]string{"loop": "circle", "in": "a folder", "none/file": "make the folder none", "real/file": "no file can be made"} {
		if err := Check(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives the error %v", path, err)
		}
	}
}

func TestOnlyTheFilesOfDeadWritersAreCleared(t *testing.T) {
	folder, ended := t.TempDir(), exec.CommandContext(t.Context(), "go", "version")
	check(t, ended.Run())
	stays := map[string]bool{
		fmt.Sprintf(".goodsim-%s-%d-A.tmp", host(), ended.Process.Pid): false,
		fmt.Sprintf(".goodsim-%s-%d-A.tmp", host(), os.Getpid()):       true,
		fmt.Sprintf(".goodsim-other-%d-A.tmp", ended.Process.Pid):      true,
		".goodsim-other-1-old.tmp":                                     false,
		".mine-old.tmp":                                                true,
	}
	for name := range stays {
		check(t, os.WriteFile(filepath.Join(folder, name), nil, 0o644))
		if strings.Contains(name, "old") {
			check(t, os.Chtimes(filepath.Join(folder, name), time.Time{}, time.Now().Add(-48*time.Hour)))
		}
	}
	check(t, Check(filepath.Join(folder, "out")))
	for name, want := range stays {
		if _, err := os.Stat(filepath.Join(folder, name)); (err == nil) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
	if left, _ := os.ReadDir(folder); len(left) != 3 {
		t.Errorf("the folder holds %v", left)
	}
}
