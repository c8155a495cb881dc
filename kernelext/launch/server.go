package launch

import (
	"context"
	_ "embed"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"time"
)

//go:embed goodsim_lab.py
var serverExtension string

// serverConfig has the token under its names in jupyter_server 1 and 2. It turns HTTPS
// off, since the user's certificate is for the machine's name, and lab serves on loopback.
const serverConfig = `{
	"IdentityProvider": {"token": %[1]q},
	"ServerApp": {"token": %[1]q, "certfile": "", "keyfile": "", "client_ca": "", "ssl_options": {}}
}`

// pageConfig has the page heed the status that comes with a kernel's first answer, which
// it would pass over. GoNB sends no other until a cell runs, and would show as "Unknown".
const pageConfig = `{"untracked_message_types": ["comm_info_request", "debug_request", "interrupt_request", "shutdown_request"]}`

// defaultSettings yield to the user's own. JupyterLab would drop a completion that takes over a second.
const defaultSettings = `{
	"@jupyterlab/apputils-extension:notification": {"fetchNews": "false"},
	"@jupyterlab/completer-extension:manager": {"providerTimeout": 60000}
}`

// writeServerFiles fills a private folder that comes first among Jupyter's settings. The token goes there since
// other users could read a command line, and the user's own settings could switch off one from the environment.
func writeServerFiles(folder, token string) error {
	if _, err := copyTutorials(filepath.Join(folder, "tutorials")); err != nil {
		return err
	}
	config := fmt.Sprintf(serverConfig, token)
	return writeFiles(folder, map[string]string{
		"jupyter_server_config.json":               config,
		"jupyter_lab_config.json":                  config,
		"labconfig/page_config.json":               pageConfig,
		"labconfig/default_setting_overrides.json": defaultSettings,
		"extension/goodsim_lab.py":                 serverExtension,
		"jupyter_server_config.py":                 "import os, sys\nsys.path.append(os.path.join(os.path.dirname(__file__), 'extension'))\n",
		"jupyter_server_config.d/goodsim.json":     `{"ServerApp": {"jpserver_extensions": {"goodsim_lab": true}}}`,
	})
}

// awaitServer waits for the server, and checks that it speaks plain HTTP and lets in only the token.
func awaitServer(ctx context.Context, address, token string) error {
	for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		if connection, err := net.DialTimeout("tcp", address, time.Second); err == nil {
			_ = connection.Close()
			break
		}
	}
	const advice = "so it was stopped. Run goodsim kernel install, and start that Jupyter yourself"
	url := "http://" + address + "/api/status"
	without, err := succeeds(ctx, url)
	if err != nil {
		return fmt.Errorf("JupyterLab does not answer plain HTTP (%w), as when its settings force HTTPS, %s", err, advice)
	}
	if with, _ := succeeds(ctx, url+"?token="+token); without || !with {
		return fmt.Errorf("JupyterLab's settings put another way of logging in before goodsim's token, %s", advice)
	}
	return nil
}

func succeeds(ctx context.Context, url string) (bool, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return false, err
	}
	// A bare transport follows no redirect to a login page, and uses no proxy.
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return false, err
	}
	return response.StatusCode == http.StatusOK, response.Body.Close()
}
