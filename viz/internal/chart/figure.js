// The element that draws a scene, and answers the mouse and the keyboard. Users' words reach it only as text.
const markup = `<style>
  :host { color: var(--jp-content-font-color1, inherit); position: relative; user-select: none; -webkit-user-select: none; }
  canvas { position: absolute; width: 100%; height: 100%; outline: none; }
  div, button { position: absolute; box-sizing: border-box; font: 12px/1.35 sans-serif; color: inherit; }
  button { border: 0; padding: 0; background: none; cursor: pointer; border-radius: 3px; }
  .entry:hover { background: #8882; }
  .tools { display: flex; gap: 2px; opacity: 0; transform: translate(-100%, -100%); }
  :host(:hover) .tools, .tools:focus-within, .tools.zoomed { opacity: 1; }
  .tools button { position: static; min-width: 18px; height: 15px; line-height: 1; padding: 0 3px; }
  .tools button, .tip { background: var(--paper); border: 1px solid #888; }
  .tip { position: fixed; inset: auto; margin: 0; width: max-content; max-width: 340px; padding: 3px 7px; border-radius: 4px;
    white-space: pre-wrap; overflow-wrap: anywhere; }
  .dot { width: 13px; height: 13px; margin: -6.5px; border: 1.5px solid; border-radius: 50%; }
  .band { border: 1px dashed; background: #8883; }
  .tip, .dot, .band { pointer-events: none; }
  .theme { transition: color 1ms; animation: shown 1ms; }
  @keyframes shown { }
</style><canvas tabindex="-1"></canvas><div class="theme"></div><div class="band" hidden></div>
<div class="dot" hidden></div><div class="tip" role="tooltip" popover="manual" hidden></div>`;

const themes = ["light", "dark"];

// How near the mouse must come to a mark, in the scene's units.
const reach = 110;

// Returns the distance from a point to a segment, and the number of the nearer end.
function toSegment(x, y, [x0, y0, x1, y1]) {
  const share = clamp(((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / ((x1 - x0) ** 2 + (y1 - y0) ** 2) || 0, 0, 1);
  return [Math.hypot(x0 + share * (x1 - x0) - x, y0 + share * (y1 - y0) - y), Math.round(share)];
}

class Figure extends HTMLElement {
  hiddenSeries = new Set();

  connectedCallback() { this.ready ??= this.load(); }

  async load() {
    const packed = Uint8Array.from(atob(this.dataset.scene), (letter) => letter.charCodeAt(0));
    const unpacked = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
    const bytes = new Uint8Array(await new Response(unpacked).arrayBuffer()), end = bytes.indexOf(10);
    const empty = { Steps: [], Tips: [], Entries: [], Grids: [] };
    this.scene = { ...empty, ...JSON.parse(new TextDecoder().decode(bytes.subarray(0, end))) };
    this.blob = bytes.subarray(end + 1);
    this.grids = this.scene.Grids.map((given) => new Grid(given, this.blob));
    this.paths = [];
    this.attachShadow({ mode: "open" }).innerHTML = markup;
    this.canvas = this.part("canvas");
    for (const entry of this.scene.Entries) this.addEntry(entry);
    for (const grid of this.grids) if (grid.Zooms) this.addTools(grid);
    this.listen();
    // A change of theme changes the colour of text, in any host. Far from the view, a cell has no transitions.
    const followTheme = () => { if (themes[this.theme()] != this.dataset.theme) this.draw(); };
    this.part(".theme").ontransitionend = followTheme;
    // JupyterLab hides its page as the theme changes. An animation runs whenever an element shows again.
    this.part(".theme").onanimationend = followTheme;
    new IntersectionObserver(followTheme).observe(this);
    new ResizeObserver(() => this.draw()).observe(this);
  }

  part(query) { return this.shadowRoot.querySelector(query); }

  // Returns a place in themes. Light text means a dark page.
  theme() {
    const [red, green, blue] = getComputedStyle(this.part(".theme")).color.match(/[\d.]+/g)?.map(Number) ?? [];
    return Number(red + green + blue > 384);
  }

  // Puts an element over a box of the scene, or at its top left corner.
  place(element, [left, bottom, right, top], sized) {
    const percent = (length, whole) => 100 * length / whole + "%", { Width, Height } = this.scene;
    Object.assign(element.style, { left: percent(left, Width), top: percent(Height - top, Height) });
    if (sized) Object.assign(element.style, { width: percent(right - left, Width), height: percent(top - bottom, Height) });
    return element;
  }

  button(parent, properties) { return parent.appendChild(Object.assign(document.createElement("button"), properties)); }

  addEntry(entry) {
    const others = this.scene.Entries.filter((e) => e.Legend == entry.Legend && e.Series != entry.Series).map((e) => e.Series);
    const hidden = this.hiddenSeries;
    const singleOut = () => {
      const wasAlone = others.every((series) => hidden.has(series));
      for (const series of others) wasAlone ? hidden.delete(series) : hidden.add(series);
      hidden.delete(entry.Series);
    };
    const button = this.button(this.shadowRoot, { className: "entry", title: "Click to hide. Double-click or Shift-click to show alone." });
    button.setAttribute("aria-label", entry.Series);
    button.onclick = (event) => {
      if (event.shiftKey || event.detail == 2) singleOut();
      else if (!hidden.delete(entry.Series)) hidden.add(entry.Series);
      this.draw();
    };
    entry.button = this.place(button, entry.Box, true);
  }

  addTools(grid) {
    const [, , right, top] = grid.Box;
    grid.tools = this.shadowRoot.appendChild(this.place(document.createElement("div"), [right, 0, 0, top]));
    grid.tools.className = "tools";
    for (const [textContent, title, act] of [
      ["+", "Zoom in, or drag across the cells. Dragging and the arrow keys then move the view.", () => grid.zoom(2)],
      ["−", "Zoom out", () => grid.zoom(0.5)],
      ["all", "Show the whole matrix", () => grid.reset()],
    ]) this.button(grid.tools, { textContent, title, onclick: () => { act(); this.draw(); } });
    grid.tools.onkeydown = (event) => {
      const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
      if (!step) return;
      event.preventDefault();
      event.stopPropagation();
      grid.pan(step[0] / 4, step[1] / 4);
      this.draw();
    };
  }

  listen() {
    const canvas = this.canvas, band = this.part(".band");
    const pointOf = (event) => {
      const box = canvas.getBoundingClientRect();
      return [(event.clientX - box.left) / box.width * this.scene.Width, (box.bottom - event.clientY) / box.height * this.scene.Height];
    };
    const zoomingAt = (event) => this.grids.find((grid) => grid.Zooms && inBox(grid.Box, ...pointOf(event)));
    let drag;
    canvas.onpointerdown = (event) => {
      this.showTip(this.tipAt(...pointOf(event)), event);
      const grid = zoomingAt(event);
      if (!grid || event.button) return;
      drag = { grid, from: pointOf(event) };
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      const [x, y] = pointOf(event), grid = zoomingAt(event);
      canvas.style.cursor = !grid ? "" : grid.zoomed ? "grab" : "crosshair";
      this.showTip(!drag && this.tipAt(x, y), event);
      if (!drag) return;
      const [fromX, fromY] = drag.from, [left, bottom, right, top] = drag.grid.Box;
      if (drag.grid.zoomed) {
        drag.grid.pan((y - fromY) / (top - bottom), (fromX - x) / (right - left));
        drag.from = [x, y];
        this.draw();
      } else {
        band.hidden = Math.hypot(x - fromX, y - fromY) < reach;
        this.place(band, [Math.min(x, fromX), Math.min(y, fromY), Math.max(x, fromX), Math.max(y, fromY)], true);
      }
    };
    canvas.onlostpointercapture = canvas.onpointerup = (event) => {
      if (drag && !band.hidden && event.type == "pointerup") {
        drag.grid.zoomTo(drag.grid.shares(...drag.from), drag.grid.shares(...pointOf(event)));
        this.draw();
      }
      band.hidden = true;
      drag = null;
    };
    canvas.onpointerleave = () => this.showTip();
    canvas.ondblclick = (event) => {
      const grid = zoomingAt(event);
      if (grid?.zoomed) grid.reset();
      else grid?.zoom(4, grid.shares(...pointOf(event)));
      this.draw();
    };
    // The plain wheel scrolls the notebook, until the matrix has been clicked.
    canvas.addEventListener("wheel", (event) => {
      const grid = zoomingAt(event);
      this.showTip();
      if (!grid || !event.ctrlKey && !(this.shadowRoot.activeElement && (grid.zoomed || event.deltaY < 0))) return;
      event.preventDefault();
      grid.zoom(1.004 ** -clamp(event.deltaY, -100, 100), grid.shares(...pointOf(event)));
      this.draw();
    }, { passive: false });
  }

  // A point comes before a line, a line before a box, and a box before a grid.
  tipAt(x, y) {
    const found = [];
    for (const { Series, Kind, At, Radius = 0, Texts } of this.scene.Tips) {
      if (this.hiddenSeries.has(Series)) continue;
      if (Kind == "box") {
        const miss = Math.abs(clamp(x, At[0], At[2]) - x) + Math.abs(clamp(y, At[1], At[3]) - y);
        if (miss <= reach / 3) found.push({ miss: 20 * reach + 100 * miss, text: Texts[0] });
        continue;
      }
      const candidate = (i, miss) => ({ miss, text: Texts[i], at: At.slice(2 * i, 2 * i + 2), tips: At });
      for (let i = 0; i < Texts.length; i++) {
        const miss = Math.hypot(At[2 * i] - x, At[2 * i + 1] - y);
        if (miss <= Math.max(reach, Radius + reach / 3)) found.push(candidate(i, miss));
        if (Kind != "line" || i == 0) continue;
        const [lineMiss, end] = toSegment(x, y, At.slice(2 * i - 2, 2 * i + 2));
        if (lineMiss <= reach) found.push(candidate(i - 1 + end, 10 * reach + lineMiss));
      }
    }
    found.sort((a, b) => a.miss - b.miss);
    if (!found.length) return { text: this.grids.findLast((grid) => inBox(grid.Box, x, y))?.tip(x, y) };
    // Marks that lie on one another all speak, though a dense line speaks once.
    const [best] = found, most = 5;
    const tied = found.filter((f) => f == best || f.at && f.miss - best.miss < 8 && (f.tips != best.tips || f.miss == best.miss));
    const texts = [...new Set(tied.map((f) => f.text))];
    if (texts.length > most) texts.splice(most, Infinity, `and ${texts.length - most} more`);
    return { text: texts.join("\n\n"), at: best.at };
  }

  // As a popover, the tip is not cut off by an output that scrolls.
  showTip(found, event) {
    const tip = this.part(".tip"), dot = this.part(".dot"), gap = 14;
    tip.hidden = !found?.text;
    dot.hidden = !found?.at;
    tip.togglePopover?.(!tip.hidden);
    if (tip.hidden) return;
    if (found.at) this.place(dot, [...found.at, ...found.at]);
    tip.textContent = found.text;
    const beside = (at, size, room) => Math.max(0, at + gap + size > room ? at - gap - size : at + gap) + "px";
    tip.style.left = beside(event.clientX, tip.offsetWidth, innerWidth);
    tip.style.top = beside(event.clientY, tip.offsetHeight, innerHeight);
  }

  draw() {
    if (!this.clientWidth) return;
    const { Width, Height, Steps, Styles, Shapes, Images, Entries } = this.scene;
    const theme = this.theme();
    this.dataset.theme = themes[theme];
    this.style.setProperty("--paper", ["#fff", "#222"][theme]);
    for (const entry of Entries) entry.button.setAttribute("aria-pressed", !this.hiddenSeries.has(entry.Series));
    for (const grid of this.grids) grid.tools?.classList.toggle("zoomed", grid.zoomed);
    const scale = this.clientWidth * Math.max(2, devicePixelRatio) / Width;
    const pen = Object.assign(this.canvas, { width: Width * scale, height: Height * scale }).getContext("2d");
    for (let at = 0; at < Steps.length; at += 4) {
      const [number, shape, x, y] = Steps.slice(at, at + 4), style = Styles[number], hidden = this.hiddenSeries.has(style.Series);
      if (hidden && !style.InLegend || this.grids[style.Unzoomed - 1]?.zoomed) continue;
      pen.setTransform(scale, 0, 0, -scale, x * scale, (Height - y) * scale);
      pen.globalAlpha = hidden ? 0.3 : 1;
      pen.fillStyle = pen.strokeStyle = style.Colors[theme];
      switch (style.Kind) {
        case "fill":
          pen.fill(this.paths[shape] ??= new Path2D(Shapes[shape]));
          break;
        case "stroke":
          pen.lineWidth = style.Width;
          pen.lineJoin = "round";
          pen.setLineDash(style.Dashes?.trim().split(" ").map(Number) ?? []);
          pen.stroke(this.paths[shape] ??= new Path2D(Shapes[shape]));
          break;
        case "text":
          pen.font = style.Font;
          write(pen, Shapes[shape].replace(/^\d+ /, ""), 0, 0, style.Angle, parseInt(Shapes[shape]));
          break;
        case "grid":
          this.grids[Shapes[shape]].draw(pen, theme);
          break;
        case "image": {
          const image = Images[Shapes[shape]], bytes = this.blob.subarray(image.Offset, image.Offset + 4 * image.Width * image.Height);
          stretch(pen, new ImageData(new Uint8ClampedArray(bytes), image.Width), image.Box);
        }
      }
    }
  }
}
