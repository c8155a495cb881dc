package dataset

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

func TestBuiltInSetsHaveTheirPublishedSizes(t *testing.T) {
	t.Setenv("GOODSIM_DATA", "")
	for name, want := range map[string]string{
		"iris": "150 4 [50 50 50]", "wine": "178 13 [59 71 48]", "Ionosphere": "351 34 [126 225]", "sonar": "208 60 [111 97]",
		"balance": "625 4 [49 288 288]", "letter": "20000 16 [789 766 736 ", "waveform": "5000 40 [",
	} {
		d := Must(Load(name))
		counts, _ := d.Counts()
		if got := fmt.Sprint(len(d.Y), len(d.Features), counts); !strings.HasPrefix(got, want) || d.Credit == "" {
			t.Errorf("%s: %s, credited to %q", name, got, d.Credit)
		}
	}
}

// Each class's mean is halfway between two waves of height 6, which peak at features 7, 11 and 15.
func TestWaveformHasTheRightMeans(t *testing.T) {
	d := Must(Waveform(9000, 2))
	for class, want := range [][4]float64{{3, 2, 3, 0}, {4, 4, 1, 0}, {1, 4, 4, 0}} {
		var rows []int
		for row, y := range d.Y {
			if y == class {
				rows = append(rows, row)
			}
		}
		means := Must(d.Rows(rows)).Means()
		for i, feature := range []int{7, 11, 15, 30} {
			if math.Abs(means[feature-1]-want[i]) > 0.12 {
				t.Errorf("class %d, feature %d: mean %v, want %v", class, feature, means[feature-1], want[i])
			}
		}
	}
}

func TestDownloadIsCheckedAndCached(t *testing.T) {
	for name, value := range map[string]string{"GOODSIM_CACHE": t.TempDir(), "GOODSIM_DATA": "", "GOODSIM_OFFLINE": "", "no_proxy": "127.0.0.1"} {
		t.Setenv(name, value)
	}
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		body, found := map[string]string{"/good": "% note\n@data\n1.0,2,yes\r\n3,4.50,no\n", "/altered": "1,2,yes\n3,4,no\n"}[r.URL.Path]
		if !found {
			w.WriteHeader(http.StatusNotFound)
		}
		Must(w.Write([]byte(body)))
	}))
	defer server.Close()
	at := func(path string) remoteSet {
		return remoteSet{
			name: "toy", url: server.URL + path, features: []string{"v", "w"}, classes: []string{"neg", "pos"},
			digest: numbersDigest(Must(parse("v,w,class\n1,2,pos\n3,4.5,neg\n", Options{}))),
		}
	}
	WantErrors(t, map[string]error{"differ from the published": ErrorOf(at("/altered").load()), "404": ErrorOf(at("/gone").load())})
	t.Setenv("GOODSIM_OFFLINE", "1")
	WantErrors(t, map[string]error{"GOODSIM_OFFLINE=1 forbids": ErrorOf(at("/good").load())})
	t.Setenv("GOODSIM_OFFLINE", "")
	for range 2 {
		if d := Must(at("/good").load()); fmt.Sprint(d.Features, d.Classes, d.Y, requests.Load()) != "[v w] [neg pos] [1 0] 3" {
			t.Errorf("got %+v after %d requests", d, requests.Load())
		}
	}
	Must(0, os.WriteFile(Must(at("").cachePath()), []byte("1,2,y"), 0o644))
	if Must(at("/good").load()); requests.Load() != 4 {
		t.Error("a damaged cache file was not fetched again")
	}
	t.Setenv("GOODSIM_DATA", t.TempDir())
	Must(0, os.WriteFile(filepath.Join(os.Getenv("GOODSIM_DATA"), "toy.csv"), []byte("v,w,class\n9,9,neg\n"), 0o644))
	if d := Must(at("/good").load()); d.At(0, 0) != 9 || !slices.Contains(d.Notes, "its numbers differ from the published set") {
		t.Errorf("the local copy gave %+v", d)
	}
}

func TestDigestsMatchThePublishedSets(t *testing.T) {
	if os.Getenv("GOODSIM_DATA") == "" {
		t.Skip("needs liver.csv and pima.csv in the folder named by GOODSIM_DATA")
	}
	for _, set := range []remoteSet{liver(), pima()} {
		d := Must(localCopy(set.name))
		if d == nil || numbersDigest(d) != set.digest || !slices.Equal(d.Features, set.features) || !slices.Equal(d.Classes, set.classes) {
			t.Errorf("%s.csv is missing or is not the set that a download is checked against", set.name)
		}
	}
}
