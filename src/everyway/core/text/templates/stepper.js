// Shows the elements whose data-step is the current step, and announces it in a "step" event.
// The step is kept in the address, as in #step-30, so that a link comes back to it.

// What the browser remembers of this page for another day. Its instructions tell it from that of any other solution,
// or of the same one from its other end. A browser may forbid this, and the page then works without it.
const memory = {
  key: (what) => `everyway ${what} ${document.title} ${document.querySelector(".instruction").textContent.replace(/\s+/g, " ")}`,
  recall(what) {
    try { return JSON.parse(localStorage.getItem(this.key(what))); } catch { return null; }
  },
  keep(what, value) {
    try { localStorage.setItem(this.key(what), JSON.stringify(value)); } catch {}
  },
};

addEventListener("DOMContentLoaded", () => {
  const stepper = document.querySelector(".stepper");
  const slider = stepper.querySelector(".slider");
  const last = Number(slider.max);
  const [previous, next] = stepper.querySelectorAll("[data-go]");
  let step = 1;

  function show(to) {
    step = slider.value = Math.min(Math.max(to, 1), last);
    for (const element of stepper.querySelectorAll("[data-step]")) {
      element.toggleAttribute("hidden", Number(element.dataset.step) !== step);
    }
    // A disabled button would lose the keyboard's focus.
    previous.setAttribute("aria-disabled", step === 1);
    next.setAttribute("aria-disabled", step === last);
    stepper.dispatchEvent(new CustomEvent("step", { detail: step }));
  }

  // Only a step that the user takes is remembered. An address only looks at one, so Back always leads home.
  function go(to) {
    show(to);
    memory.keep("step", step);
    history.replaceState(history.state, "", `#step-${step}`);
  }

  function followAddress() {
    show(Number(location.hash.match(/^#step-(\d+)$/)?.[1] ?? memory.recall("step") ?? 1));
  }

  previous.addEventListener("click", () => go(step - 1));
  next.addEventListener("click", () => go(step + 1));
  slider.addEventListener("input", () => go(Number(slider.value)));
  addEventListener("hashchange", followAddress);
  addEventListener("keydown", (event) => {
    const to = { ArrowLeft: step - 1, ArrowRight: step + 1 }[event.key];
    if (to !== undefined && !event.defaultPrevented && !event.altKey && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      go(to);
    }
  });
  followAddress();
});
