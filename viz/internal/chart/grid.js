// A matrix in colours, which knows its entries and can zoom. scene.go says what it is given.
// The lines of this file and figure.js are joined into one, so statements need semicolons, and comments their own lines.
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const inBox = ([left, bottom, right, top], x, y, slack = 0) => x >= left - slack && x <= right + slack && y >= bottom && y <= top;
const numberText = (value) => String(value).replace("Infinity", "∞").replace(/^-/, "−");

// Draws text on a canvas whose y points up.
function write(pen, text, x, y, angle = 0, width) {
  pen.save();
  pen.translate(x, y);
  pen.rotate(angle);
  pen.scale(1, -1);
  pen.fillText(text, 0, 0, width);
  pen.restore();
}

// Fills a box with pixels that stay sharp squares.
function stretch(pen, pixels, [left, bottom, right, top]) {
  const source = new OffscreenCanvas(pixels.width, pixels.height);
  source.getContext("2d").putImageData(pixels, 0, 0);
  pen.save();
  pen.scale(1, -1);
  pen.imageSmoothingEnabled = false;
  pen.drawImage(source, left, -top, right - left, top - bottom);
  pen.restore();
}

class Grid {
  constructor(given, blob) {
    Object.assign(this, given, { blob });
    this.values = new Float64Array(this.Rows * this.Columns).map((_, at) => this.value(at));
    this.reset();
  }

  integer({ Offset, Bytes, Least }, at) {
    let value = 0;
    for (let byte = 0; byte < Bytes; byte++) value |= this.blob[Offset + byte * this.Rows * this.Columns + at] << 8 * byte;
    return value + Least;
  }

  // Only parsing gives the very digits that were sent.
  value(at, exactly) {
    const mantissa = this.integer(this.Mantissas, at), exponent = this.integer(this.Exponents, at);
    if (!mantissa) return [0, NaN, Infinity, -Infinity][exponent];
    return exactly ? Number(mantissa + "e" + exponent) : mantissa * 10 ** exponent;
  }

  reset() { this.show(0, 0, this.Rows, this.Columns); }

  // The view may hold fractions of cells, so that small moves add up. What is drawn is rounded.
  show(top, left, rows, columns) {
    rows = clamp(rows, Math.min(4, this.Rows), this.Rows);
    columns = clamp(columns, Math.min(4, this.Columns), this.Columns);
    this.view = [clamp(top, 0, this.Rows - rows), clamp(left, 0, this.Columns - columns), rows, columns];
    this.rows = Math.round(rows);
    this.columns = Math.round(columns);
    this.top = Math.min(Math.round(this.view[0]), this.Rows - this.rows);
    this.left = Math.min(Math.round(this.view[1]), this.Columns - this.columns);
    this.zoomed = this.rows < this.Rows || this.columns < this.Columns;
  }

  // Returns how far down and across the box a point is.
  shares(x, y) {
    const [left, bottom, right, top] = this.Box;
    return [clamp((top - y) / (top - bottom), 0, 0.99999), clamp((x - left) / (right - left), 0, 0.99999)];
  }

  zoom(factor, [down, across] = [0.5, 0.5]) {
    const [top, left, rows, columns] = this.view;
    const newRows = Math.max(4, rows / factor), newColumns = Math.max(4, columns / factor);
    this.show(top + down * (rows - newRows), left + across * (columns - newColumns), newRows, newColumns);
  }

  zoomTo(from, to) {
    const [top, left] = [0, 1].map((side) => Math.min(from[side], to[side]));
    const [rows, columns] = [0, 1].map((side) => Math.abs(from[side] - to[side]));
    this.show(this.top + top * this.rows, this.left + left * this.columns, rows * this.rows, columns * this.columns);
  }

  pan(down, across) {
    const [top, left, rows, columns] = this.view;
    this.show(top + down * rows, left + across * columns, rows, columns);
  }

  // Past 200 cells along a side, one is drawn for each block, as in a file.
  block() { return [Math.ceil(this.rows / 200), Math.ceil(this.columns / 200)]; }

  largestIn(line, column, [down, across]) {
    const top = this.top + line * down, left = this.left + column * across;
    let best = top * this.Columns + left;
    for (let i = top; i < Math.min(top + down, this.top + this.rows); i++) {
      for (let j = left; j < Math.min(left + across, this.left + this.columns); j++) {
        const value = this.values[i * this.Columns + j];
        if (Number.isNaN(value) || Math.abs(value) > Math.abs(this.values[best])) best = i * this.Columns + j;
      }
    }
    return best;
  }

  tip(x, y) {
    const block = this.block(), [down, across] = this.shares(x, y);
    const lines = Math.ceil(this.rows / block[0]), columns = Math.ceil(this.columns / block[1]);
    const at = this.largestIn(Math.floor(down * lines), Math.floor(across * columns), block), where = this.integer(this.Where, at);
    const i = Math.floor(at / this.Columns) * this.Down + Math.floor(where / this.Across);
    const j = at % this.Columns * this.Across + where % this.Across;
    const names = `${this.RowNames?.[i] ?? "row " + i}, ${this.ColumnNames?.[j] ?? "column " + j}`;
    const size = `${block[0] * this.Down} × ${block[1] * this.Across}`;
    return [this.Title, names, numberText(this.value(at, true)), size != "1 × 1" && `the largest of ${size} entries`].filter(Boolean).join("\n");
  }

  share(value) { return clamp((value / 2 - this.Low / 2) / (this.High / 2 - this.Low / 2), 0, 1); }

  draw(pen, theme) {
    const stops = this.Colors.map((colors) => colors[theme].match(/\w\w/g).map((byte) => parseInt(byte, 16)));
    const block = this.block(), pixels = new ImageData(Math.ceil(this.columns / block[1]), Math.ceil(this.rows / block[0]));
    for (let at = 0; at < pixels.width * pixels.height; at++) {
      const value = this.values[this.largestIn(Math.floor(at / pixels.width), at % pixels.width, block)];
      const place = this.share(value) * (stops.length - 1), below = Math.min(Math.floor(place), stops.length - 2);
      const mixed = (channel, k) => channel + (place - below) * (stops[below + 1][k] - channel);
      pixels.data.set(Number.isNaN(place) ? [153, 153, 153, 255] : stops[below].map(mixed), 4 * at);
    }
    stretch(pen, pixels, this.Box);
    if (this.zoomed) this.writeZoomed(pen, theme);
  }

  // Writes the names that are in view, and the values where there is room.
  writeZoomed(pen, theme) {
    const [left, bottom, right, top] = this.Box, [side, foot] = this.NameRoom, size = 140, gap = 60;
    const width = (right - left) / this.columns, height = (top - bottom) / this.rows;
    const x = (j) => left + (j + 0.5) * width, y = (i) => top - (i + 0.5) * height;
    const cut = (name, room) => {
      const letters = [...String(name)];
      for (let keep = Math.min(letters.length, 80); keep > 2 && pen.measureText(name).width > room; keep--) {
        name = letters.slice(0, keep >> 1).join("") + "…" + letters.slice(letters.length - ((keep - 1) >> 1)).join("");
      }
      return name;
    };
    const name = (names, at) => names?.[at] ?? at, upright = foot > 2 * size;
    pen.save();
    Object.assign(pen, { font: size + "px Liberation Sans,Arial,sans-serif", textBaseline: "middle", textAlign: "right" });
    for (let i = 0; side && i < this.rows; i += Math.ceil(size / height)) {
      write(pen, cut(name(this.RowNames, (this.top + i) * this.Down), side + gap), left - gap, y(i));
    }
    pen.textAlign = upright ? "right" : "center";
    for (let j = 0; foot && j < this.columns; j += Math.ceil(size / width)) {
      const text = cut(name(this.ColumnNames, (this.left + j) * this.Across), upright ? foot + gap : width);
      write(pen, text, x(j), bottom - (upright ? gap : size), upright ? Math.PI / 2 : 0);
    }
    pen.textAlign = "center";
    for (let at = 0; width > 4 * size && height > size && at < this.rows * this.columns; at++) {
      const i = Math.floor(at / this.columns), j = at % this.columns;
      const value = this.values[(this.top + i) * this.Columns + this.left + j], strong = Math.abs(this.share(value) - 0.5) > 0.275;
      pen.fillStyle = strong == Boolean(theme) ? "#222" : "#fff";
      write(pen, numberText(Number(value.toPrecision(2))), x(j), y(i));
    }
    pen.restore();
  }
}
