// Package cache names the folder that holds what goodsim installs and measures.
package cache

import (
	"fmt"
	"os"
	"path/filepath"
)

// Folder is GOODSIM_CACHE, or else goodsim in the user's cache. It may not exist yet.
func Folder() (string, error) {
	if folder := os.Getenv("GOODSIM_CACHE"); folder != "" {
		return filepath.Abs(folder)
	}
	folder, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no cache folder (%w); name one with GOODSIM_CACHE", err)
	}
	return filepath.Join(folder, "goodsim"), nil
}
