// The viewer. Each picture is already in the page; this shows the right ones and explains them.
// A card's `data-span` says which vertices it stands for: see `Extent` in views/scene/model.py.
(() => {
  "use strict";
  const SVG = "http://www.w3.org/2000/svg";
  const ICONS = {
    "Zoom out": "M3 8h10",
    "Zoom in": "M3 8h10M8 3v10",
    "Fit": "M2 4v8M14 4v8M5 8h6M6.5 6l-2 2 2 2M9.5 6l2 2-2 2",
    "Download as SVG": "M8 2v8M5 7l3 3 3-3M3 13.5h10",
    "Full screen": "M2 6V2h4M10 2h4v4M14 10v4h-4M6 14H2v-4",
    "Close": "M4 4l8 8M12 4l-8 8",
  };
  const PAINT = ["fill", "stroke", "stroke-width", "stroke-dasharray", "stroke-linecap", "opacity"];
  const TYPE = ["font-family", "font-size", "font-weight", "font-style", "text-anchor",
    "text-decoration-line", "paint-order", "white-space"];
  const SMALLEST_FIT = 0.55;

  const all = (root, selector) => [...root.querySelectorAll(selector)];
  const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
  const plain = (text) => text.toLowerCase().replace(/(?<=\d)\s*[x,]\s*(?=\d)/g, "×");

  function make(tag, className, ...children) {
    const element = document.createElement(tag);
    if (className) element.className = className;
    element.append(...children);
    return element;
  }

  function attribute(element, values) {
    for (const [name, value] of Object.entries(values)) element.setAttribute(name, value);
    return element;
  }

  function iconButton(label, onclick) {
    const icon = attribute(document.createElementNS(SVG, "svg"), { viewBox: "0 0 16 16", "aria-hidden": true });
    icon.append(attribute(document.createElementNS(SVG, "path"), { d: ICONS[label] }));
    const button = attribute(make("button", "rv-icon", icon), { type: "button", title: label, "aria-label": label });
    return Object.assign(button, { onclick });
  }

  function spanOf(card) {
    const [at, size, times = 1, opens, base] = card.dataset.span.split(" ").map(Number);
    return { card, at, size, times, opens, base };
  }
  const spansIn = (svg) => (svg.spans ??= all(svg, "[data-span]").map(spanOf));
  const covers = (span, offset) => offset >= span.at && offset < span.at + span.size * span.times;
  const titleOf = (card) => card.querySelector("text")?.firstChild?.textContent ?? "";

  /** One step of a diagram: a first column, and a column for each block that is open. */
  class Sheet {
    constructor(element, viewer) {
      Object.assign(this, { element, viewer, columns: [], hits: [], scale: 1, fitted: true });
      this.pictures = all(element, ".rv-canvas > svg");
      this.askedWidth = this.pictures[0].style.width;
      this.board = make("div", "rv-board");
      this.viewport = make("div", "rv-viewport", this.board);
      element.querySelector(".rv-canvas").replaceWith(this.viewport);
      this.addColumn(make("div", "", this.pictures[0]), this.pictures[0], 0);
      this.listen();
    }

    get table() {
      return (this.parsed ??= JSON.parse(this.element.querySelector("script").textContent));
    }

    addColumn(element, svg, base, opener) {
      const column = { element, svg, base, opener };
      svg.setAttribute("role", "group");
      spansIn(svg).forEach(({ card, opens }, index) => {
        attribute(card, { role: "button", tabindex: index ? -1 : 0 });
        if (opens !== undefined) card.setAttribute("aria-expanded", false);
        const link = card.querySelector("a");
        if (link?.getAttribute("href").startsWith("#") && opens !== undefined) link.removeAttribute("href");
        link?.setAttribute("tabindex", -1);
      });
      this.columns.push(column);
      this.board.append(element);
      return column;
    }

    columnOf(card) {
      return this.columns.find((column) => column.svg.contains(card));
    }

    closeAfter(column) {
      for (const { element, opener } of this.columns.splice(this.columns.indexOf(column) + 1)) {
        element.remove();
        opener.classList.remove("rv-open");
        opener.setAttribute("aria-expanded", false);
      }
      this.viewer.hideDetails();
    }

    open(column, span, unit = 0) {
      this.closeAfter(column);
      const svg = this.pictures[span.opens].cloneNode(true);
      for (const anchor of all(svg, ".rv-anchor")) anchor.remove();
      const baseOf = (index) => span.base ?? column.base + span.at + index * span.size;
      const bar = make("div", "rv-bar", make("strong", "", titleOf(span.card)));
      const opened = this.addColumn(make("div", "rv-panel", bar, svg), svg, baseOf(unit), span.card);
      if (span.times > 1) {
        const select = attribute(make("select"), { "aria-label": "Which repetition" });
        for (let index = 0; index < span.times; index++) {
          const name = this.table.units[`${baseOf(index)}:${span.size}`];
          select.add(new Option(`${index + 1} of ${span.times}${name ? `: ${name}` : ""}`));
        }
        select.selectedIndex = unit;
        select.onchange = () => {
          this.closeAfter(opened);
          opened.base = baseOf(select.selectedIndex);
          this.markHits();
        };
        bar.append(select);
      }
      bar.append(iconButton("Close", () => this.close(opened)));
      span.card.classList.add("rv-open");
      span.card.setAttribute("aria-expanded", true);
      this.resize();
      this.markHits();
      return opened;
    }

    close(column) {
      this.closeAfter(this.columns[this.columns.indexOf(column) - 1]);
      column.opener.focus({ preventScroll: true });
    }

    activate(card, byKey) {
      const column = this.columnOf(card), span = spanOf(card);
      const wasOpen = card.classList.contains("rv-open"), wasChosen = card.classList.contains("rv-chosen");
      this.viewer.hideDetails();
      if (wasOpen) return this.closeAfter(column);
      if (span.opens !== undefined) {
        const opened = this.open(column, span);
        this.viewport.scrollLeft = this.viewport.scrollWidth;
        if (byKey) spansIn(opened.svg)[0].card.focus();
      }
      if (!wasChosen && (span.opens === undefined || span.base !== undefined)) {
        this.viewer.showDetails(card, this.describe(column.base + span.at, span.size));
      }
    }

    /** A title and tables of rows, from what views/scene/details.py writes. */
    describe(index, size) {
      const { kinds, vertices } = this.table, row = (name, text) => ({ name, text });
      if (size > 1) {
        const rows = vertices.kind.slice(index, index + size).map((kind) => row(kinds[kind].title, kinds[kind].type));
        return { title: `${size} values`, tables: [rows] };
      }
      const name = vertices.name[index], weights = [...vertices.weights[index]];
      const { title, op, type, facts, attributes, operands } = kinds[vertices.kind[index]];
      const about = [row("name", name !== title && name), row("result", type), row("calls", op && !op.endsWith(title) && title)];
      const inputs = operands.map((each) => row(each.name, `${each.folded ? weights.shift() : ""} ${each.text}`.trim()));
      return { title: op || title, tables: [[...about.filter((each) => each.text), ...facts], inputs, attributes] };
    }

    /** The cards to open, each with a unit, to get to a cell; the last is the cell's own. */
    pathTo(cell) {
      const pending = [{ picture: 0, base: 0, path: [] }], seen = new Set();
      for (const { picture, base, path } of pending) {
        const spans = spansIn(this.pictures[picture]);
        const own = spans.find((s) => covers(s, cell - base) && (s.opens === undefined || s.base !== undefined));
        if (own) return [...path, [spans.indexOf(own), 0]];
        spans.forEach((span, index) => {
          const inside = covers(span, cell - base), key = `${span.opens} ${inside && span.base === undefined}`;
          if (span.opens === undefined || seen.has(key)) return;
          seen.add(key);
          const unit = inside ? Math.floor((cell - base - span.at) / span.size) : 0;
          const next = span.base ?? base + span.at + unit * span.size;
          pending.push({ picture: span.opens, base: next, path: [...path, [index, unit]] });
        });
      }
      return [];
    }

    reveal(cell) {
      const path = this.pathTo(cell), last = path.pop();
      if (!last) return;
      let column = this.columns[0];
      this.closeAfter(column);
      for (const [index, unit] of path) column = this.open(column, spansIn(column.svg)[index], unit);
      const { card } = spansIn(column.svg)[last[0]];
      for (const lit of all(this.element, ".rv-lit")) lit.classList.remove("rv-lit");
      card.classList.add("rv-lit");
      card.scrollIntoView({ block: "center", inline: "nearest" });
    }

    search(query) {
      const words = plain(query).split(/\s+/).filter(Boolean);
      this.hits = [];
      if (words.length) {
        const { kinds, vertices } = this.table;
        const texts = kinds.map(({ title, op, type, facts }) => plain([title, op, type, ...facts.map((f) => f.text)].join(" ; ")));
        vertices.kind.forEach((kind, index) => {
          const text = `${texts[kind]} ; ${plain([vertices.name[index], ...vertices.weights[index]].join(" ; "))}`;
          if (words.every((word) => text.includes(word))) this.hits.push(index);
        });
      }
      for (const lit of all(this.element, ".rv-lit")) lit.classList.remove("rv-lit");
      this.board.classList.toggle("rv-searching", words.length > 0);
      this.markHits();
    }

    markHits() {
      const hits = new Set(this.hits), functions = new Map();
      const holds = (span, base) => {
        for (let offset = 0; offset < span.size * span.times; offset++) {
          if (hits.has(base + span.at + offset)) return true;
        }
        if (span.opens === undefined) return false;
        // What is left is a hit in a function that the block calls.
        if (!functions.has(span.opens)) {
          functions.set(span.opens, false);
          const inner = spansIn(this.pictures[span.opens]);
          functions.set(span.opens, inner.some((s) => holds(s, span.base ?? -Infinity)));
        }
        return functions.get(span.opens);
      };
      for (const { svg, base } of this.columns) {
        for (const span of spansIn(svg)) span.card.classList.toggle("rv-found", hits.size > 0 && holds(span, base));
      }
    }

    /** Light a card's inputs and users. */
    trace(card) {
      for (const lit of all(this.board, ".rv-near, .rv-tracing")) lit.classList.remove("rv-near", "rv-tracing");
      if (!card) return;
      const svg = card.ownerSVGElement, cards = all(svg, ".rv-card"), index = cards.indexOf(card);
      svg.classList.add("rv-tracing");
      card.classList.add("rv-near");
      for (const edge of all(svg, `[data-edge^="${index} "], [data-edge$=" ${index}"]`)) {
        for (const near of [edge, ...edge.dataset.edge.split(" ").map((end) => cards[end])]) near.classList.add("rv-near");
      }
    }

    fit() {
      const { width } = this.pictures[0].viewBox.baseVal;
      if (!this.viewport.clientWidth) return;
      const room = this.viewport.clientWidth - 16, probe = this.viewport.appendChild(make("div"));
      probe.style.width = this.askedWidth || `${width}px`;
      const wanted = probe.offsetWidth / width;
      probe.remove();
      this.scale = Math.min(wanted, Math.max(room / width, SMALLEST_FIT));
      this.fitted = true;
      this.viewport.style.maxHeight = "";
      this.resize();
      if (this.columns.length === 1) this.viewport.scrollLeft = (this.viewport.scrollWidth - this.viewport.clientWidth) / 2;
    }

    /** Keeps the point under the pointer, or else the middle of what is in sight, where it is. */
    zoom(factor, x, y) {
      const { viewport, board } = this, frame = viewport.getBoundingClientRect(), before = board.getBoundingClientRect();
      x ??= frame.left + frame.width / 2;
      y ??= (Math.max(frame.top, 0) + Math.min(frame.bottom, innerHeight)) / 2;
      if (this.fitted) viewport.style.maxHeight = `${Math.max(frame.height, innerHeight * 0.7)}px`;
      this.fitted = false;
      this.scale = clamp(this.scale * factor, 0.1, 6);
      this.viewer.hideDetails();
      this.resize();
      const after = board.getBoundingClientRect();
      viewport.scrollLeft += after.left + ((x - before.left) / before.width) * after.width - x;
      viewport.scrollTop += after.top + ((y - before.top) / before.height) * after.height - y;
    }

    resize() {
      for (const { svg } of this.columns) {
        const { width, height } = svg.viewBox.baseVal;
        Object.assign(svg.style, { width: `${width * this.scale}px`, height: `${height * this.scale}px` });
      }
      // An open block stands beside its card, but no lower than it must.
      const first = this.columns[0].element.getBoundingClientRect();
      for (const { element, opener } of this.columns.slice(1)) {
        const beside = opener.getBoundingClientRect().top - first.top - 40;
        element.style.marginTop = `${Math.max(0, Math.min(beside, first.height - element.offsetHeight))}px`;
      }
    }

    /** What is on show, as one SVG file with its colours written in. */
    download() {
      const file = document.createElementNS(SVG, "svg");
      const paper = attribute(document.createElementNS(SVG, "rect"), { width: "100%", height: "100%" });
      paper.style.fill = getComputedStyle(this.element).backgroundColor;
      file.append(paper);
      let left = 0, height = 0;
      for (const { svg } of this.columns) {
        const copy = svg.cloneNode(true), originals = all(svg, "*"), box = svg.viewBox.baseVal;
        all(copy, "*").forEach((element, index) => {
          const style = getComputedStyle(originals[index]), isText = element.matches("text, tspan");
          if (style.display === "none") return element.remove();
          element.removeAttribute("href");
          if (element.matches("g, a")) return;
          for (const name of isText ? [...PAINT, ...TYPE] : PAINT) element.style.setProperty(name, style.getPropertyValue(name));
        });
        copy.removeAttribute("style");
        file.append(attribute(copy, { x: left }));
        left += box.width + 16;
        height = Math.max(height, box.height);
      }
      attribute(file, { width: left - 16, height, viewBox: `0 0 ${left - 16} ${height}` });
      const href = URL.createObjectURL(new Blob([new XMLSerializer().serializeToString(file)], { type: "image/svg+xml" }));
      attribute(make("a"), { href, download: `${this.element.closest("figure")?.id || "diagram"}.svg` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60000);
    }

    listen() {
      const { viewport } = this, on = (type, handler) => viewport.addEventListener(type, handler, { passive: false });
      let drag = null, pinch = 0;
      on("click", (event) => {
        const card = event.target.closest("[data-span]");
        if (drag?.moved) return event.preventDefault();
        if (event.ctrlKey || event.metaKey || event.shiftKey) return;
        if (!card) return this.viewer.hideDetails();
        event.preventDefault();
        this.activate(card, false);
      });
      on("pointerover", (event) => event.pointerType !== "touch" && this.trace(event.target.closest(".rv-card")));
      on("pointerleave", () => this.trace(null));
      on("focusin", (event) => event.target.matches(".rv-card:focus-visible") && this.trace(event.target));
      on("focusout", () => this.trace(null));
      on("keydown", (event) => this.onKey(event));
      on("dragstart", (event) => event.preventDefault());
      on("pointerdown", (event) => {
        const grabs = event.pointerType === "mouse" && event.button === 0 && event.target.closest(".rv-board");
        drag = grabs ? { x: event.clientX, y: event.clientY, left: viewport.scrollLeft, top: viewport.scrollTop } : null;
      });
      on("pointermove", (event) => {
        if (!drag || event.buttons !== 1) return viewport.classList.remove("rv-dragging");
        const across = drag.x - event.clientX, down = drag.y - event.clientY;
        drag.moved ||= Math.hypot(across, down) > 5;
        if (!drag.moved) return;
        viewport.classList.add("rv-dragging");
        viewport.scrollTo(drag.left + across, drag.top + down);
      });
      // A plain wheel and one finger stay the page's.
      on("wheel", (event) => {
        if (!event.ctrlKey && !event.metaKey) return;
        event.preventDefault();
        this.zoom(Math.exp(-clamp(event.deltaY, -30, 30) / 150), event.clientX, event.clientY);
      });
      on("touchstart", () => (pinch = 0));
      on("touchmove", (event) => {
        if (event.touches.length !== 2) return;
        event.preventDefault();
        const [a, b] = event.touches, spread = Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
        if (pinch) this.zoom(spread / pinch, (a.clientX + b.clientX) / 2, (a.clientY + b.clientY) / 2);
        pinch = spread;
      });
    }

    onKey(event) {
      const card = event.target.closest("[data-span]"), { key } = event;
      if (!card || event.ctrlKey || event.metaKey || event.altKey) return;
      const column = this.columnOf(card), cards = spansIn(column.svg).map((span) => span.card), at = cards.indexOf(card);
      const to = { ArrowDown: at + 1, ArrowRight: at + 1, ArrowUp: at - 1, ArrowLeft: at - 1, Home: 0, End: cards.length - 1 }[key];
      if (to !== undefined) {
        card.setAttribute("tabindex", -1);
        attribute(cards[clamp(to, 0, cards.length - 1)], { tabindex: 0 }).focus();
      } else if (key === "Enter" || key === " ") this.activate(card, true);
      else if (key === "Escape" && column.opener && !this.viewer.details) this.close(column);
      else if (key === "+" || key === "=") this.zoom(1.25);
      else if (key === "-") this.zoom(0.8);
      else if (key === "0") this.fit();
      else return;
      // Themes turn the page on arrow keys.
      event.preventDefault();
      event.stopPropagation();
    }
  }

  /** A diagram: its tabs, its tools, and the details of the chosen card. */
  class Viewer {
    constructor(element) {
      this.element = element;
      element.viewer = this;
      element.classList.add("rv-live");
      this.sheets = all(element, ".rv-sheet").map((sheet) => new Sheet(sheet, this));
      this.addTabs();
      this.addTools();
      this.show(this.sheets[0]);
      element.addEventListener("keydown", (event) => {
        if (event.key === "Escape") this.details ? this.hideDetails() : this.fill(false);
      });
      element.addEventListener("fullscreenchange", () => document.fullscreenElement || this.fill(false));
      let width = element.clientWidth;
      new ResizeObserver(() => {
        if (width !== (width = element.clientWidth) && this.sheet.fitted) requestAnimationFrame(() => this.sheet.fit());
      }).observe(element);
    }

    addTabs() {
      if (this.sheets.length < 2) return;
      for (const [index, sheet] of this.sheets.entries()) {
        sheet.tab = attribute(make("button", "", sheet.element.querySelector(".rv-step").textContent), { type: "button", role: "tab" });
        attribute(sheet.element, { role: "tabpanel", "aria-label": sheet.tab.textContent });
        sheet.tab.onclick = () => this.show(sheet);
        sheet.tab.onkeydown = (event) => {
          const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
          if (!step) return;
          event.stopPropagation();
          this.show(this.sheets.at((index + step) % this.sheets.length));
          this.sheet.tab.focus();
        };
      }
      this.element.prepend(attribute(make("div", "rv-tabs", ...this.sheets.map((sheet) => sheet.tab)), { role: "tablist" }));
    }

    addTools() {
      const placeholder = this.element.clientWidth < 440 ? "Find" : "Find a name, operator or shape";
      this.query = attribute(make("input"), { type: "search", placeholder, "aria-label": "Find in the diagram" });
      this.count = attribute(make("span", "rv-count"), { role: "status" });
      this.query.oninput = () => this.search();
      this.query.onkeydown = (event) => {
        const { hits } = this.sheet;
        if (event.key !== "Enter" || !hits.length) return;
        this.hit = (this.hit + (event.shiftKey && this.hit >= 0 ? hits.length - 1 : 1)) % hits.length;
        this.count.textContent = `${this.hit + 1} of ${hits.length}`;
        this.sheet.reveal(hits[this.hit]);
      };
      // Last in the page's order, so that a diagram's first svg is still its picture.
      this.element.append(make("div", "rv-bar", this.query, this.count,
        iconButton("Zoom out", () => this.sheet.zoom(0.8)),
        iconButton("Zoom in", () => this.sheet.zoom(1.25)),
        iconButton("Fit", () => this.sheet.fit()),
        iconButton("Download as SVG", () => this.sheet.download()),
        iconButton("Full screen", () => this.fill(!this.element.classList.contains("rv-full")))));
    }

    show(shown) {
      this.sheet = shown;
      this.hideDetails();
      for (const sheet of this.sheets) {
        sheet.element.hidden = sheet !== shown;
        if (sheet.tab) attribute(sheet.tab, { "aria-selected": sheet === shown, tabindex: sheet === shown ? 0 : -1 });
      }
      shown.fit();
      this.search();
    }

    search() {
      this.sheet.search(this.query.value);
      this.hit = -1;
      this.count.textContent = this.query.value.trim() && `${this.sheet.hits.length} found`;
    }

    /** Fills the window by itself too, for phones and frames that allow no true full screen. */
    fill(full) {
      if (full === this.element.classList.contains("rv-full")) return;
      this.element.classList.toggle("rv-full", full);
      if (full) this.element.requestFullscreen?.().catch(() => {});
      else if (document.fullscreenElement === this.element) document.exitFullscreen();
      this.hideDetails();
      this.sheet.fit();
    }

    showDetails(card, { title, tables }) {
      const bar = make("div", "rv-bar", make("strong", "", title));
      const href = card.querySelector("a")?.getAttribute("href");
      if (href) bar.append(attribute(make("a", "", "Documentation"), { href }));
      bar.append(iconButton("Close", () => { this.hideDetails(); card.focus({ preventScroll: true }); }));
      const grids = tables.filter((rows) => rows.length).map((rows) => make("div", "rv-facts",
        ...rows.flatMap(({ name, text, default: usual }) => [make("span", "", name), make("span", usual ? "rv-default" : "", text)])));
      this.details = attribute(make("div", "rv-details", bar, ...grids), { role: "dialog", "aria-label": title });
      this.sheet.element.after(this.details);
      card.classList.add("rv-chosen");
      const frame = this.element.getBoundingClientRect(), box = card.getBoundingClientRect();
      const { offsetWidth: width, offsetHeight: height } = this.details;
      const above = box.bottom + height > innerHeight && box.top > height;
      const left = box.right + width + 12 < frame.right && !card.classList.contains("rv-open") ? box.right + 10 : null;
      const top = left === null ? (above ? box.top - height - 6 : box.bottom + 6) : above ? box.bottom - height : box.top;
      Object.assign(this.details.style, {
        left: `${clamp((left ?? box.left + (box.width - width) / 2) - frame.left, 0, frame.width - width)}px`,
        top: `${top - frame.top}px`,
      });
    }

    hideDetails() {
      this.details?.remove();
      this.details = null;
      this.element.querySelector(".rv-chosen")?.classList.remove("rv-chosen");
    }
  }

  function follow(hash) {
    let anchor;
    try { anchor = document.getElementById(decodeURIComponent(hash.slice(hash.lastIndexOf("#") + 1))); } catch { return; }
    const viewer = anchor?.matches(".rv-anchor") && anchor.closest(".rv-viewer").viewer;
    if (!viewer) return;
    viewer.show(viewer.sheets.find((sheet) => sheet.element.contains(anchor)));
    viewer.sheet.reveal(Number(anchor.dataset.cell));
  }

  function start() {
    for (const element of all(document, ".rv-viewer:not(.rv-live)")) new Viewer(element);
    if (window.relayvizListens) return; // A notebook runs this script once for each diagram.
    window.relayvizListens = true;
    const followLater = (hash) => setTimeout(() => follow(hash));
    addEventListener("hashchange", () => followLater(location.hash));
    addEventListener("load", () => followLater(location.hash));
    // A second click on the same link changes no hash.
    addEventListener("click", (event) => event.target.closest?.("a")?.href === location.href && followLater(location.hash));
    follow(location.hash);
  }

  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", start);
  else start();
})();
