// A connection from the page to one GoNB kernel. GoNB's own is shared by a whole tab, and knows neither HTTPS nor a base URL.
function (kernel, address, onDisplay, onEnd) {
  const config = JSON.parse(document.getElementById("jupyter-config-data")?.textContent ?? "null") ?? document.body.dataset;
  if (config.baseUrl === undefined) return null; // an exported page
  const base = new URL(config.baseUrl.replace(/\/?$/, "/"), location.href);
  const unique = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
  const session = unique();
  let socket, comm, isHeard = false;

  function post(type, content) {
    if (socket?.readyState != WebSocket.OPEN) return;
    const header = { msg_id: unique(), msg_type: type, session, username: "", version: "5.3", date: new Date().toISOString() };
    socket.send(JSON.stringify({ channel: "shell", header, parent_header: {}, metadata: {}, content }));
  }

  const greet = () => post("comm_open", { comm_id: comm ?? session, target_name: "gonb_comm", kernel_id: kernel, data: {} });

  function receive({ data }) {
    if (typeof data != "string") return;
    const { header, parent_header: parent, content } = JSON.parse(data);
    if (header.msg_type == "comm_msg") {
      // The kernel heeds only the comm that was opened last, which may be GoNB's own. Any socket may use it.
      comm = content.comm_id;
      link.onready();
    } else if (content.transient?.display_id?.startsWith(address)) {
      isHeard = true;
      onDisplay();
    } else if (header.msg_type == "status") {
      const cellEnded = content.execution_state == "idle" && parent?.msg_type == "execute_request";
      if (cellEnded || ["restarting", "dead"].includes(content.execution_state)) onEnd();
    }
  }

  function connect() {
    const root = config.wsUrl ? config.wsUrl.replace(/\/?$/, "/") : base.href.replace(/^http/, "ws");
    const url = new URL(`${root}api/kernels/${kernel}/channels?session_id=${unique()}`);
    // As in JupyterLab, the cookie serves unless the server is elsewhere or asks for the token.
    if (config.token && (url.host != location.host || String(config.appendToken) == "true")) url.searchParams.set("token", config.token);
    socket = new WebSocket(url);
    socket.onopen = greet;
    socket.onmessage = receive;
  }

  const link = {
    onready() {},
    isOpen: () => socket?.readyState == WebSocket.OPEN,
    // keepUp is called now and then. A new socket misses what the kernel says at first, so it greets until the cell is heard.
    keepUp() {
      if (!socket || socket.readyState == WebSocket.CLOSED) connect();
      else if (!isHeard) greet();
    },
    send(value) {
      if (comm) post("comm_msg", { comm_id: comm, data: { address, value: JSON.stringify(value) } });
    },
    close: () => socket?.close(),
    // notebookName asks the server, since the kernel does not learn that its notebook was renamed.
    async notebookName() {
      const headers = config.token ? { Authorization: "token " + config.token } : {};
      const answer = await fetch(new URL("api/sessions", base), { headers, signal: AbortSignal.timeout(2000) });
      const own = (await answer.json()).filter((s) => s.kernel?.id == kernel && s.type == "notebook");
      return own.length == 1 ? own[0].path.split("/").pop() : "";
    },
  };
  return link;
}
