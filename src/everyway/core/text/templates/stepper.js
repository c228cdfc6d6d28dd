// Shows the elements whose data-step is the current step, and announces it in a "step" event.
// The step is kept in the address, as in #step-30, so that a reload or a link comes back to it.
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

  function go(to) {
    show(to);
    history.replaceState(history.state, "", `#step-${step}`);
  }

  function followAddress() {
    show(Number(location.hash.match(/^#step-(\d+)$/)?.[1] ?? 1));
  }

  previous.addEventListener("click", () => go(step - 1));
  next.addEventListener("click", () => go(step + 1));
  slider.addEventListener("input", () => go(Number(slider.value)));
  addEventListener("hashchange", followAddress);
  addEventListener("keydown", (event) => {
    const to = { ArrowLeft: step - 1, ArrowRight: step + 1, Home: 1, End: last }[event.key];
    if (to !== undefined && !event.defaultPrevented && !event.altKey && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      go(to);
    }
  });
  followAddress();
});
