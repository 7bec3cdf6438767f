// Runs in every frame before the page's own scripts. `settling.py` reads the counts that it keeps.
(() => {
  const key = Symbol.for("recast");
  let work = { pending: 0, unanswered: 0, events: 0, wantsFrames: false };
  try {
    work = top[key] ?? work;
  } catch {} // the frame has another origin
  Object.defineProperty(window, key, { value: work });
  const { setTimeout, clearTimeout } = window;

  // Virtual time moves timers but not the screen's frames, so animations are given timers.
  const now = performance.now.bind(performance);
  const realFrame = requestAnimationFrame.bind(window);
  window.requestAnimationFrame = (callback) => setTimeout(() => callback(now() + drift), 16);
  window.requestIdleCallback = (callback) =>
    setTimeout(() => callback({ didTimeout: false, timeRemaining: stopwatch(50) }), 1);
  window.cancelAnimationFrame = window.cancelIdleCallback = (timer) => clearTimeout(timer);
  const stopwatch = (left) => () => Math.max(0, left--);

  // Virtual time also stands still within a task, so a loop that waits for the clock would never end.
  let last = 0, readings = 0, drift = 0;
  const driftAt = (time) => {
    readings = time === last ? readings + 1 : 0;
    last = time;
    return (drift += readings > 0 && readings % 1000 === 0);
  };
  const date = Date.now;
  Date.now = () => date() + driftAt(date());
  performance.now = () => now() + driftAt(date());
  window.Date = new Proxy(Date, {
    construct: (Real, given, kind) => Reflect.construct(Real, given.length ? given : [Date.now()], kind),
  });
  Date.prototype.constructor = Date;

  // Leaving the page would stop it loading, even if the browser were then refused the next page.
  window.navigation?.addEventListener("navigate", (event) => {
    if (window !== top || event.destination.sameDocument) return;
    event.preventDefault();
    work.leftFor ??= event.destination.url;
  });
  if (window === top) {
    const stay = (form) => (work.leftFor ??= new URL(form.getAttribute("action") ?? "", document.baseURI).href);
    const leaves = (form) => form.method !== "dialog" && !form.target;
    HTMLFormElement.prototype.submit = new Proxy(HTMLFormElement.prototype.submit, {
      apply: (submit, form) => void (leaves(form) ? stay(form) : submit.call(form)),
    });
    addEventListener("submit", (event) => {
      if (!event.defaultPrevented && leaves(event.target)) event.preventDefault(), stay(event.target);
    });
  }
  window.print = window.close = History.prototype.back = History.prototype.go = () => {};

  // Work on other threads takes real time, which virtual time would run ahead of.
  const begin = () => {
    let open = ++work.pending;
    return () => {
      if (open) work.pending--, work.events++;
      open = 0;
    };
  };
  const wrap = (owner, names, apply) => {
    for (const name of names.split(" ")) if (owner?.[name]) owner[name] = new Proxy(owner[name], { apply });
  };
  // What is in a closed shadow root could not be fitted to the paper.
  wrap(Element.prototype, "attachShadow", (attach, host, [options]) => attach.call(host, { ...options, mode: "open" }));
  const promised = (method, that, given) => Reflect.apply(method, that, given).finally(begin());
  wrap(window, "createImageBitmap", promised);
  wrap(WebAssembly, "compile compileStreaming instantiate instantiateStreaming", promised);
  wrap(HTMLImageElement.prototype, "decode", promised);
  wrap(Blob.prototype, "arrayBuffer bytes text", promised);
  wrap(Response.prototype, "arrayBuffer blob bytes json text", promised);
  const ciphers = "decrypt deriveBits deriveKey digest encrypt generateKey importKey sign verify";
  wrap(window.SubtleCrypto?.prototype, ciphers, promised);
  const until = (kinds) => (method, that, given) => {
    const result = Reflect.apply(method, that, given), end = begin();
    for (const kind of kinds.split(" ")) (result ?? that).addEventListener(kind, end, { once: true });
    return result;
  };
  wrap(FileReader.prototype, "readAsArrayBuffer readAsDataURL readAsText", until("loadend"));
  wrap(IDBFactory.prototype, "open", until("success error blocked"));
  wrap(IDBDatabase.prototype, "transaction", until("complete abort"));

  const asked = new WeakSet();
  const ask = (worker) => asked.has(worker) || (asked.add(worker), work.unanswered++);
  const answered = (worker) => (work.events++, asked.delete(worker) && work.unanswered--);
  wrap(Worker.prototype, "postMessage", (method, worker, given) => (ask(worker), method.apply(worker, given)));
  wrap(Worker.prototype, "terminate", (method, worker) => (answered(worker), method.call(worker)));
  window.Worker = class Worker extends window.Worker {
    constructor(...given) {
      super(...given);
      ask(this);
      for (const kind of ["message", "error"]) this.addEventListener(kind, () => answered(this));
    }
  };

  // Observers hear only at a real frame. On paper the whole page is in view, not only its top.
  work.awaitFrame ??= () => {
    const end = begin();
    realFrame(() => realFrame(() => (end(), work.events--)));
  };
  window.IntersectionObserver = class IntersectionObserver extends window.IntersectionObserver {
    constructor(callback, options) {
      super(callback, { ...options, rootMargin: "1000000px", scrollMargin: "1000000px" });
    }
  };
  // Other pages reveal their parts as they hear of scrolling, so those are scrolled to their end and back.
  let hearsScrolling = false;
  wrap(EventTarget.prototype, "addEventListener", (listen, target, given) => {
    hearsScrolling ||= given[0] === "scroll";
    return listen.apply(target, given);
  });
  const scroll = window.scrollTo.bind(window);
  const tour = (top, stepsLeft) => {
    const rest = (document.scrollingElement?.scrollHeight ?? 0) - innerHeight - top;
    scroll({ top, behavior: "instant" });
    document.dispatchEvent(new Event("scroll", { bubbles: true }));
    if (rest > 0 && stepsLeft) setTimeout(tour, 150, top + Math.max(innerHeight * 0.8, rest / stepsLeft), stepsLeft - 1);
    else if (top) setTimeout(tour, 150, 0, 0);
  };
  if (window === top) addEventListener("load", () => setTimeout(() => (hearsScrolling || window.onscroll) && tour(0, 30), 1000));
  for (const observer of [IntersectionObserver, ResizeObserver]) {
    wrap(observer.prototype, "observe", (method, that, given) => {
      work.wantsFrames = true;
      method.apply(that, given);
    });
  }
})();
