package browsertest

import (
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// freeAddresses are on loopback, and differ.
func freeAddresses(count int) (addresses []string) {
	for range count {
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		defer func() { _ = listener.Close() }()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses
}

// writeCertificate writes the self-signed certificate that Go's own test servers have for 127.0.0.1.
func writeCertificate(certificateFile, keyFile string) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	pair := server.TLS.Certificates[0]
	write(certificateFile, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]})))
	write(keyFile, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(pair.PrivateKey))})))
}

// behindHub installs the kernel, starts JupyterHub with HTTPS on the lab's folder, and logs in as "me".
func (l lab) behindHub(t *testing.T) *lab {
	if os.Getenv("GOODSIM_HUB") == "" {
		t.Fatal("GOODSIM_HUB names no folder with JupyterHub; .ci/browser installs one")
	}
	programs, private, password := filepath.Join(os.Getenv("GOODSIM_HUB"), "bin"), t.TempDir(), rand.Text()
	l.env = append(slices.Clone(l.env), "JUPYTER_DATA_DIR="+filepath.Join(private, "data"))
	must(0, l.command(t, "kernel", "install").Run())

	// The user's server has a home of its own, where Go would otherwise start with empty caches.
	var goFolders map[string]string
	must(0, json.Unmarshal(must(exec.Command("go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOENV").Output()), &goFolders))
	writeCertificate(filepath.Join(private, "certificate"), filepath.Join(private, "key"))
	addresses := freeAddresses(3)
	type section = map[string]any
	write(filepath.Join(private, "hub.json"), string(must(json.Marshal(section{
		"JupyterHub": section{
			"bind_url": "https://" + addresses[0], "hub_bind_url": "http://" + addresses[1], "ssl_cert": "certificate", "ssl_key": "key",
			"authenticator_class": "dummy", "spawner_class": "simple", "log_level": "ERROR",
		},
		"ConfigurableHTTPProxy":     section{"api_url": "http://" + addresses[2], "log_level": "error"},
		"DummyAuthenticator":        section{"password": password},
		"SimpleLocalProcessSpawner": section{"home_dir_template": filepath.Join(private, "home")},
		"Spawner": section{
			"ip": "127.0.0.1", "notebook_dir": l.folder, "args": []string{"--allow-root", "--log-level=ERROR"}, "environment": goFolders,
			"http_timeout": patience.Seconds(), "start_timeout": patience.Seconds(),
			"env_keep": []string{"PATH", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTERLAB_SETTINGS_DIR", "GOODSIM_OFFLINE"},
		},
	}))))

	hub := exec.CommandContext(t.Context(), filepath.Join(programs, "jupyterhub"), "--config", "hub.json")
	hub.Dir, hub.Env = private, append(slices.Clone(l.env), "PATH="+programs+":"+os.Getenv("PATH"))
	var said strings.Builder
	hub.Stdout, hub.Stderr, hub.WaitDelay = &said, &said, time.Minute
	hub.Cancel = func() error { return hub.Process.Signal(os.Interrupt) }
	must(0, hub.Start())
	t.Cleanup(func() {
		_ = hub.Wait()
		if t.Failed() {
			t.Log("JupyterHub said:\n" + said.String())
		}
	})

	l.address = must(url.Parse(fmt.Sprintf("https://%s/user/me/", addresses[0])))
	l.logIn(t, password)
	return &l
}

func (l *lab) logIn(t *testing.T, password string) {
	l.browser.MustIgnoreCertErrors(true)
	p := l.visit(t, "about:blank")
	for deadline := time.Now().Add(patience); ; time.Sleep(250 * time.Millisecond) {
		err := p.Navigate("https://" + l.address.Host + "/hub/login")
		if err == nil && p.Timeout(5*time.Second).WaitElementsMoreThan("#login_submit", 0) == nil {
			break
		}
		if time.Now().After(deadline) {
			t.Fatalf("JupyterHub shows no form to log in with: %v", err)
		}
	}
	p.MustElement("#username_input").MustInput("me")
	p.MustElement("#password_input").MustInput(password)
	p.MustElement("#login_submit").MustClick()
	p.await("the user's server", `location.pathname.startsWith("/user/me/lab") && window.jupyterapp`)
}

// checkElsewhere tries live controls on a server to which GoNB's own widgets cannot connect.
func checkElsewhere(t *testing.T, l *lab) {
	name := l.address.Scheme + ".ipynb"
	l.writeNotebook(name, importCell+"\n"+sliderCell)
	p := l.open(t, name)
	// The hub ends a user's server without waiting for its kernels.
	defer func() { _, _ = p.Timeout(patience).Eval(`() => jupyterapp.serviceManager.sessions.shutdownAll()`) }()
	p.await("the base URL", `location.protocol == "%s:" && location.pathname.startsWith("/user/me/")`, l.address.Scheme)
	for _, value := range []string{"0.25", "0.75"} { // GoNB is in another state the second time
		p.run(0)
		p.typeValue(0, value)
		p.awaitText(0, "drew "+value+".")
		p.stop(0)
		p.awaitText(0, "returned "+value+".")
	}
	if saved := p.save(filepath.Join(l.folder, name)); strings.Contains(saved, "gonb_comm") {
		t.Errorf("a connection's script was saved: %.2000s", saved)
	}
}
