function (output, { name, frames, start, style }) {
  // Jupyter may run this long before it puts the output in the page. A custom element learns when it does.
  if (!customElements.get("goodsim-scrubber")) {
    customElements.define("goodsim-scrubber", class extends HTMLElement {
      connectedCallback() { this.onconnect?.(); }
    });
  }
  const root = document.createElement("goodsim-scrubber");
  root.className = "goodsim-scrubber jp-RenderedHTMLCommon";
  root.style.cssText = "display:block;padding:4px";
  root.innerHTML = `<style>${style}</style>
    <div class="goodsim-controls goodsim-slider" role="group" style="flex-wrap:nowrap;margin-bottom:6px">
      <button style="width:4.5em;flex:none">Play</button>
      <button aria-label="Previous frame" title="Previous frame">&lsaquo;</button>
      <button aria-label="Next frame" title="Next frame">&rsaquo;</button>
      <input type="range" min="0" max="${frames.length - 1}" autocomplete="off" style="flex:none">
      <span style="flex:none;font-variant-numeric:tabular-nums"></span>
      <b class="tex2jax_ignore mathjax_ignore" style="white-space:nowrap;overflow:hidden;text-overflow:ellipsis"></b>
    </div><div class="goodsim-frames"></div>`;
  const [, bar, stack] = root.children;
  const [play, previous, next, slider, count, label] = bar.children;
  slider.setAttribute("aria-label", name);
  for (const control of bar.children) control.dataset.lmSuppressShortcuts = "true"; // or JupyterLab takes the keys

  // All frames lie on one grid, text and figures in rows of their own. So nothing moves from frame to frame.
  const figureRows = 2 * Math.max(...frames.map((frame) => frame.Figures?.length ?? 0));
  stack.style.cssText = `display:grid;grid-template:${"auto ".repeat(figureRows)} 1fr / minmax(0,1fr);align-items:start`;
  const layers = frames.map((frame) => {
    const layer = stack.appendChild(document.createElement("div"));
    layer.style.display = "contents";
    const add = (html, endRow = "auto") => {
      const part = layer.appendChild(document.createElement("div"));
      part.style.gridArea = `${layer.children.length} / 1 / ${endRow}`;
      part.innerHTML = html;
      return part;
    };
    const slots = (frame.Figures ?? []).map((figure) => {
      add(figure.Before);
      const slot = add("");
      slot.style.cssText += `;width:${figure.Width}px;max-width:100%;aspect-ratio:${figure.Width}/${figure.Height}`;
      return { slot, html: figure.HTML };
    });
    add(frame.After, -1);
    return { layer, slots };
  });

  const last = frames.length - 1;
  const framesKeptDrawn = 6; // on each side: drawn figures take much memory
  let at, timer;
  function show(index) {
    at = Math.max(0, Math.min(last, index));
    layers.forEach(({ layer, slots }, i) => {
      layer.style.visibility = i == at ? "" : "hidden";
      for (const { slot, html } of slots) {
        if (Math.abs(i - at) > framesKeptDrawn) slot.replaceChildren();
        else if (!slot.firstChild) slot.innerHTML = html;
      }
    });
    slider.value = at;
    slider.setAttribute("aria-valuetext", frames[at].Label);
    count.textContent = `${at + 1} of ${frames.length}`;
    label.textContent = label.title = frames[at].Label;
    // A button that was really disabled would drop the keyboard's focus.
    previous.setAttribute("aria-disabled", at == 0);
    next.setAttribute("aria-disabled", at == last);
  }

  function pause() {
    clearInterval(timer);
    timer = undefined;
    play.textContent = "Play";
  }

  function go(index) {
    pause();
    show(index);
  }

  function playOrPause() {
    if (timer) return pause();
    if (at == last) show(0);
    play.textContent = "Pause";
    const milliseconds = Math.max(100, Math.min(800, 12000 / frames.length));
    timer = setInterval(() => {
      show(at + 1);
      if (at == last) pause();
    }, milliseconds);
  }

  play.onclick = playOrPause;
  previous.onclick = () => go(at - 1);
  next.onclick = () => go(at + 1);
  slider.oninput = () => go(Number(slider.value));
  bar.onkeydown = (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const target = { ArrowLeft: at - 1, ArrowDown: at - 1, ArrowRight: at + 1, ArrowUp: at + 1, Home: 0, End: last }[event.key];
    if (target !== undefined) go(target);
    else if (event.key == " " && event.target == slider) playOrPause();
    else if (event.key == "Escape") root.closest(".jp-Cell")?.focus();
    else return;
    event.preventDefault();
  };

  // The outputs from the last "goodsim-still" up to this one are the opening frame, but for what the cell printed.
  root.onconnect = () => {
    const stills = [];
    let item = root.closest(".jp-OutputArea-child, .output_area, .output_container");
    while ((item = item?.previousElementSibling)) {
      if (!item.querySelector("[data-mime-type$=stdout], [data-mime-type$=stderr]")) stills.push(item);
      if (item.querySelector(".goodsim-still")) return stills.forEach((still) => { still.style.display = "none"; });
    }
  };
  show(start);
  output.replaceChildren(root);
}
