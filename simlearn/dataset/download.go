package dataset

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/internal/outfile"
)

// remoteSet is a set whose terms keep it out of the library.
type remoteSet struct {
	name, url string
	features  []string
	classes   []string // in the order in which the source's own names sort
	// digest covers the parsed numbers and labels, so a host may reformat its file.
	digest string
}

func liver() remoteSet {
	return remoteSet{
		name:     "liver",
		url:      "https://archive.ics.uci.edu/ml/machine-learning-databases/liver-disorders/bupa.data",
		features: []string{"mcv", "alkphos", "sgpt", "sgot", "gammagt", "drinks"},
		classes:  []string{"1", "2"},
		digest:   "c43a0b50f54b24bf8d65447cde093060b4151a07dc1d20e627ca070bd839fe78",
	}
}

func pima() remoteSet {
	return remoteSet{
		name:     "pima",
		url:      "https://www.openml.org/data/download/37/dataset_37_diabetes.arff",
		features: []string{"pregnant", "glucose", "pressure", "triceps", "insulin", "mass", "pedigree", "age"},
		classes:  []string{"neg", "pos"},
		digest:   "ae4de533897abc4f12758c3f96ffa8c19edd4d71156f1d596a59b6ef9d9a960e",
	}
}

func (r remoteSet) load() (*Data, error) {
	d, err := localCopy(r.name)
	if err != nil {
		return nil, err
	}
	if d != nil {
		if numbersDigest(d) != r.digest {
			d.Notes = append(d.Notes, doubt.NotPublished.Note())
		}
		return d, nil
	}
	cache, cacheErr := r.cachePath()
	if content, err := os.ReadFile(cache); err == nil {
		if d, err := r.parse(content); err == nil {
			return d, nil
		}
	}
	wayOut := fmt.Sprintf("put %s.csv in a folder named by GOODSIM_DATA", r.name)
	if os.Getenv("GOODSIM_OFFLINE") == "1" {
		return nil, fmt.Errorf("it needs a download, which GOODSIM_OFFLINE=1 forbids; unset that, or %s", wayOut)
	}
	content, err := download(r.url)
	if err == nil {
		d, err = r.parse(content)
	}
	if err != nil {
		return nil, fmt.Errorf("downloading %s: %w; try again, or %s", r.url, err, wayOut)
	}
	if cacheErr == nil {
		cacheErr = errors.Join(os.MkdirAll(filepath.Dir(cache), 0o755), outfile.Write(cache, content, 0o644))
	}
	if cacheErr != nil {
		d.Notes = append(d.Notes, "the download could not be cached: "+cacheErr.Error())
	}
	return d, nil
}

func (r remoteSet) cachePath() (string, error) {
	root := os.Getenv("GOODSIM_CACHE")
	if root == "" {
		userCache, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		root = filepath.Join(userCache, "goodsim")
	}
	return filepath.Join(root, "data", r.name+".txt"), nil
}

// parse reads comma-separated rows, passing over ARFF declarations and comments.
func (r remoteSet) parse(content []byte) (*Data, error) {
	var rows []byte
	for line := range bytes.Lines(content) {
		if line[0] != '@' && line[0] != '%' {
			rows = append(rows, line...)
		}
	}
	d, err := Read(bytes.NewReader(rows), r.name, Options{Separator: ',', Header: HeaderAbsent})
	if err != nil {
		return nil, err
	}
	if numbersDigest(d) != r.digest {
		return nil, errors.New(doubt.NotPublished.Note())
	}
	d.Features, d.Classes, d.Notes = slices.Clone(r.features), slices.Clone(r.classes), nil
	return d, nil
}

func numbersDigest(d *Data) string {
	var text []byte
	for i, class := range d.Y {
		text = fmt.Appendln(text, d.X.RawRowView(i), class)
	}
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

// download runs curl, because linking net/http would add about a
// quarter to the build time of every notebook cell.
func download(url string) ([]byte, error) {
	content, err := exec.Command("curl", "--fail", "--silent", "--show-error", "--location", "--max-time", "60", url).Output()
	if errors.Is(err, exec.ErrNotFound) {
		return nil, errors.New("curl is not installed")
	}
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		return nil, fmt.Errorf("curl failed: %s", strings.Join(strings.Fields(string(exit.Stderr)), " "))
	}
	return content, err
}
