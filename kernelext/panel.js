function (output, { id, kernel, name, knobs, style }, makeKnob, makeLink) {
  // Every report holds all the values, and one goes out on each tick, so a lost one does no harm.
  const tickMilliseconds = 400, ticksToHear = 30, ticksOutOfPage = 4, ticksToReconnect = 225;
  const notRunning = "These controls are not running. Run the cell to use them.";

  const root = document.createElement("div");
  root.className = "goodsim-live tex2jax_ignore mathjax_ignore";
  root.innerHTML = `<style>${style}</style><div>Connecting to the kernel\u2026</div>
    <div role="group" style="display:none;border:2px solid #e69f00;border-radius:6px;padding:8px 12px">
      <div style="display:grid;grid-template-columns:max-content minmax(0,1fr);gap:6px 12px;align-items:center"></div>
      <div class="goodsim-controls" style="margin-top:8px;flex-wrap:nowrap">
        <button class="goodsim-stop" style="flex:none;font-weight:bold;color:#000;background:#e69f00;border:0;padding:4px 12px"
          >Stop and keep these settings</button>
        <span role="status" style="min-height:2.6em;line-height:1.3;display:flex;align-items:center"></span>
      </div>
    </div><style></style>`;
  const [, notice, box, frameStyle] = root.children;
  const [stopButton, status] = box.lastElementChild.children;
  box.ariaLabel = name;
  output.replaceChildren(root);

  // A second view of the notebook runs this again, and two sets of controls would contradict each other.
  const started = (window.goodsimPanels ??= new Set());
  if (started.has(id)) return void (notice.textContent = "If this cell is running, its controls are in the notebook's other view.");
  started.add(id);

  let reports = 0, ticks = 0, ticksAway = 0, ticksCut = 0, isLive = false, stop = false, keep = false, notebookName, timer;
  const link = makeLink(kernel, id, reveal, () => end(notRunning));
  if (!link) return void (notice.textContent = notRunning);

  const busy = "The kernel is busy with this cell until you stop it, or run another.";
  function say(text, isProblem = false) {
    status.textContent = text;
    status.style.color = isProblem ? "var(--jp-error-color1, #d55e00)" : "";
  }
  say(knobs.some((knob) => knob.wasMoved) ? "This is your earlier choice; Reset goes back to the code's value. " + busy : busy);

  const controls = knobs.map((knob, i) => {
    const onMove = () => { say(busy); report(); };
    const control = makeKnob(knob, id + i, onMove, (problem) => say(problem, true));
    box.firstElementChild.append(Object.assign(document.createElement("b"), { textContent: knob.setting }), control.row);
    return control;
  });
  for (const control of box.querySelectorAll("input, button")) control.dataset.lmSuppressShortcuts = "true"; // or JupyterLab takes the keys
  box.onkeydown = (event) => { if (event.key == "Escape") root.closest(".jp-Cell")?.focus(); };
  stopButton.onclick = () => {
    stopButton.textContent = "Stopping\u2026";
    stop = keep = true;
    root.closest(".jp-Cell")?.focus({ preventScroll: true }); // the button is about to go
    report();
  };
  addEventListener("pagehide", () => { stop = true; report(); }, { once: true });

  function othersWait() {
    const prompts = root.closest(".jp-Notebook")?.querySelectorAll(".jp-InputPrompt") ?? [];
    return [...prompts].some((prompt) => prompt.textContent.includes("*") && !prompt.closest(".jp-Cell").contains(root));
  }

  function report() {
    // The output is out of the page once its cell is cleared or closed, and while "Run All" is far from it.
    const isGone = ticksAway >= ticksOutOfPage;
    if (notebookName === undefined || !(root.isConnected || isGone)) return;
    const waiting = isGone || othersWait();
    stop ||= waiting;
    const values = controls.map((control) => control.value());
    link.send({ Number: ++reports, Values: values, Stop: stop, Keep: keep, OthersWait: waiting, Notebook: notebookName });
  }

  function reveal() {
    if (isLive) return;
    isLive = true;
    frames.observe(root.closest(".jp-OutputArea, .output") ?? document.body);
    notice.style.display = "none";
    box.style.display = "";
  }

  // The frame's place never shrinks, so that a short frame or an error makes no page jump.
  let tallest = 0;
  const frames = new ResizeObserver(([{ target }]) => {
    tallest = Math.max(tallest, target.querySelector("." + id)?.offsetHeight ?? 0);
    frameStyle.textContent = `.${id} { min-height: ${tallest}px; display: flow-root; }`;
  });

  function end(text) {
    clearInterval(timer);
    frames.disconnect();
    link.close();
    notice.textContent = text;
    notice.style.display = "";
    box.style.display = "none";
  }

  function tick() {
    ticks++;
    ticksAway = root.isConnected ? 0 : ticksAway + 1;
    const wasCut = ticksCut > 0;
    ticksCut = link.isOpen() ? 0 : ticksCut + 1;
    if (isLive && ticksCut > 0) say("The connection to the kernel is lost. Trying again\u2026", true);
    else if (isLive && wasCut) say(busy);
    link.keepUp();
    report();
    const isOver = isLive ? ticksAway > 2 * ticksOutOfPage || ticksCut > ticksToReconnect : ticks > ticksToHear;
    if (isOver) end(notRunning);
  }

  link.onready = report;
  link.notebookName().catch(() => "").then((found) => { notebookName = found; report(); });
  link.keepUp();
  timer = setInterval(tick, tickMilliseconds);
}
