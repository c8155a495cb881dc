package browsertest

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (l *lab) configure(settings string) {
	write(filepath.Join(l.config, "jupyter_server_config.py"), settings)
}

func (l *lab) wantOnlyItsToken(t *testing.T) {
	t.Helper()
	for query, want := range map[string]int{l.address.RawQuery: http.StatusOK, "": http.StatusForbidden} {
		response := must(http.Get("http://" + l.address.Host + "/api/contents?" + query))
		must(0, response.Body.Close())
		if response.StatusCode != want {
			t.Errorf("with %q the server says %s, want %d", query, response.Status, want)
		}
	}
}

func TestLabOnAnOldServerThatIsSetToHaveNoToken(t *testing.T) {
	old := os.Getenv("GOODSIM_OLD_JUPYTER")
	if old == "" {
		t.Fatal("GOODSIM_OLD_JUPYTER names no folder with jupyter_server 1; .ci/browser installs one")
	}
	l := newLab(t)
	l.env = append(l.env, "PATH="+filepath.Join(old, "bin")+":"+os.Getenv("PATH"))
	l.configure("c.ServerApp.token = ''\n")
	write(filepath.Join(l.config, "jupyter_lab_config.json"), `{"LabApp": {"expose_app_in_browser": true, "news_url": null,
		"check_for_updates_class": "jupyterlab.NeverCheckForUpdate"}}`) // it has no extension_manager
	l.serve(t)
	l.wantOnlyItsToken(t)

	l.writeNotebook("old.ipynb", pointsCell)
	p := l.open(t, "old.ipynb")
	p.await("JupyterLab 3", `jupyterapp.version.startsWith("3.")`)
	p.MustEval(`() => jupyterapp.commands.execute("notebook:run-all-cells")`)
	p.hover(0, secondSeries, "row 2, class 猫")
}

func TestLabWithACertificateInTheUsersSettings(t *testing.T) {
	l := newLab(t)
	certificate, key := filepath.Join(l.config, "certificate"), filepath.Join(l.config, "key")
	writeCertificate(certificate, key)
	l.configure(fmt.Sprintf("c.ServerApp.certfile = %q\nc.ServerApp.keyfile = %q\n", certificate, key))
	l.serve(t)
	l.wantOnlyItsToken(t)
}

func TestLabRefusesAServerThatLetsAnyoneIn(t *testing.T) {
	l := newLab(t)
	l.configure(`from jupyter_server.auth import IdentityProvider, User
class Anyone(IdentityProvider):
    def get_user(self, handler):
        return User("anyone")
c.ServerApp.identity_provider_class = Anyone
`)
	server := l.command(t, "lab", "--no-browser")
	server.Stderr = nil
	said, err := server.CombinedOutput()
	if err == nil || !strings.Contains(string(said), "another way of logging in") {
		t.Errorf("%v: %s", err, said)
	}
}
