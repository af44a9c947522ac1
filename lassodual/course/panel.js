// Reports what the reader does to a panel, and shows the HTML that Python answers with.

// Make `old` like `next` in place, so that focus, a drag and half-typed text all survive.
function patch(old, next, settled) {
  const children = [...next.childNodes];
  children.forEach((child, place) => {
    const mine = old.childNodes[place];
    if (!mine) return old.append(child);
    if (mine.nodeName !== child.nodeName || mine.name !== child.name) return mine.replaceWith(child);
    if (mine.nodeType !== Node.ELEMENT_NODE) return void (mine.nodeValue = child.nodeValue);
    for (const name of mine.getAttributeNames()) {
      if (!child.hasAttribute(name) && name !== "open" && name !== "data-edited") {
        mine.removeAttribute(name);
      }
    }
    for (const { name, value } of child.attributes) {
      if (mine.getAttribute(name) !== value) mine.setAttribute(name, value);
    }
    const { value, checked } = child;
    patch(mine, child, settled);
    if (settled && mine.matches("input, select") && !mine.hasAttribute("data-edited")) {
      if (mine.value !== value) mine.value = value;
      mine.checked = checked;
    }
  });
  while (old.childNodes.length > children.length) old.lastChild.remove();
}

function render({ model, el }) {
  const root = el.appendChild(document.createElement("div"));
  root.className = "lassodual";
  // One message is under way at a time, and of those that wait only each name's last is kept.
  const waiting = new Map();
  let busy = false;

  function flush() {
    if (busy || !waiting.size) return;
    const [[name, text]] = waiting;
    waiting.delete(name);
    busy = true;
    model.send({ name, text });
  }

  function send(name, text) {
    waiting.set(name, String(text));
    root.setAttribute("aria-busy", true);
    flush();
  }

  function show() {
    const focused = root.matches(":focus-within");
    const template = document.createElement("template");
    template.innerHTML = model.get("page")[1];
    patch(root, template.content, !waiting.size);
    root.setAttribute("aria-busy", waiting.size > 0);
    if (focused && !root.matches(":focus-within")) root.querySelector("[data-next]")?.focus();
    busy = false;
    flush();
  }

  function submit(field) {
    field.removeAttribute("data-edited");
    send(field.name, field.value);
  }

  root.addEventListener("input", ({ target }) => {
    if (target.type === "text") target.setAttribute("data-edited", "");
    else send(target.name, target.type === "checkbox" ? Number(target.checked) : target.value);
  });
  root.addEventListener("focusout", ({ target }) => {
    if (target.hasAttribute("data-edited") && !target.form) submit(target);
  });
  root.addEventListener("keydown", (event) => {
    // The notebook around the panel has shortcuts of its own.
    event.stopPropagation();
    if (event.key === "Enter" && event.target.type === "text") {
      event.preventDefault();
      submit(event.target);
    }
  });
  root.addEventListener("submit", (event) => {
    event.preventDefault();
    submit(event.target.elements[0]);
  });
  root.addEventListener("click", ({ target }) => {
    if (target.type === "button") send(target.name, target.value);
  });

  // A drag starts from some numbers, and each changes at its own rate across and down the picture.
  root.addEventListener("pointerdown", (press) => {
    const grip = press.target.closest("[data-drag]");
    if (!grip || press.button) return;
    const { name, start, across, down } = JSON.parse(grip.dataset.drag);
    const width = (grip.closest(".picture") ?? root).getBoundingClientRect().width;
    const over = new AbortController();
    let moved = false;
    const follow = (event) => {
      const [dx, dy] = [event.clientX - press.clientX, event.clientY - press.clientY];
      moved ||= Math.hypot(dx, dy) > 4;
      if (moved) send(name, start.map((v, i) => v + (dx * across[i] + dy * down[i]) / width));
    };
    window.addEventListener("pointermove", follow, { signal: over.signal });
    for (const end of ["pointerup", "pointercancel"]) {
      window.addEventListener(end, () => over.abort(), { signal: over.signal });
    }
    if (grip.type !== "text") press.preventDefault();
  });

  model.on("change:page", show);
  show();
  return () => model.off("change:page", show);
}

export default { render };
