// One control. It calls onMove when its value changes, and onProblem with what is wrong with a typed value.
function ({ setting, stops, isChoice, kind, start, value }, groupName, onMove, onProblem) {
  const row = document.createElement("div");
  row.className = "goodsim-controls";
  row.setAttribute("role", isChoice ? "radiogroup" : "group");
  row.setAttribute("aria-label", setting);
  const add = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));
  const same = (a, b) => a == b || (kind != "text" && Number(a) == Number(b));

  function makeChoice() {
    const texts = stops.some((text) => same(text, value)) ? stops : [value, ...stops];
    const radios = texts.map((text) => {
      const label = add(row, "label", { style: "display:flex;align-items:center;gap:4px" });
      const radio = add(label, "input", { type: "radio", name: groupName, value: text, oninput: () => set(text) });
      label.append(text);
      return radio;
    });
    return () => radios.forEach((radio) => { radio.checked = same(radio.value, value); });
  }

  function makeSlider() {
    add(row, "span", { textContent: stops[0], className: "goodsim-end-label", style: "min-width:3.5em;text-align:right" });
    const slider = add(row, "input", { type: "range", min: 0, max: stops.length - 1, ariaLabel: setting });
    add(row, "span", { textContent: stops.at(-1), className: "goodsim-end-label", style: "min-width:3.5em" });
    const field = add(row, "input", { type: "text", size: 8, spellcheck: false, ariaLabel: `${setting}, typed` });
    slider.oninput = () => set(stops[slider.value]);
    field.onchange = () => take(field);
    field.onkeydown = (event) => { if (event.key == "Enter") take(field); }; // JupyterLab keeps Enter from making a change event
    return () => {
      const distances = stops.map((text) => (text == value ? -1 : Math.abs(text - value)));
      slider.value = Math.max(0, distances.indexOf(Math.min(...distances.filter((d) => !isNaN(d)))));
      slider.setAttribute("aria-valuetext", value);
      field.value = value;
      field.ariaInvalid = "false";
    };
  }

  // take checks only the form of a typed value. Whether it suits the setting shows in the frame.
  function take(field) {
    const text = field.value.trim().replace("\u2212", "-");
    if (kind == "text") return set(text);
    const isNumber = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text) && isFinite(text);
    if (kind == "whole" && /^-?[1-9]\d*$/.test(text)) return set(text); // may be too long for a JavaScript number
    if (isNumber && (kind == "fraction" || Number.isInteger(Number(text)))) return set(String(Number(text)));
    field.ariaInvalid = "true";
    const wanted = kind == "whole" ? "a whole number" : "a number, such as 0.05 or 5e-2";
    onProblem(`${setting} must be ${wanted}, not "${field.value}". It stays at ${value}.`);
  }

  function set(text) {
    value = text;
    display();
    onMove();
  }

  const display = isChoice ? makeChoice() : makeSlider();
  add(row, "button", { textContent: "Reset", title: `Back to ${start}`, ariaLabel: `Reset ${setting} to ${start}`, onclick: () => set(start) });
  display();
  return { row, value: () => value };
}
