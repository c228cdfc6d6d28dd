// Shows the elements whose data-step is the current step, and announces it in a "step" event.
addEventListener("DOMContentLoaded", () => {
  const stepper = document.querySelector(".stepper");
  const last = stepper.querySelectorAll(".instruction [data-step]").length;
  const [previous, next] = stepper.querySelectorAll("[data-go]");
  let step = 1;

  function go(to) {
    step = Math.min(Math.max(to, 1), last);
    for (const element of stepper.querySelectorAll("[data-step]")) {
      element.toggleAttribute("hidden", Number(element.dataset.step) !== step);
    }
    // A disabled button would lose the keyboard's focus.
    previous.setAttribute("aria-disabled", step === 1);
    next.setAttribute("aria-disabled", step === last);
    stepper.dispatchEvent(new CustomEvent("step", { detail: step }));
  }

  previous.addEventListener("click", () => go(step - 1));
  next.addEventListener("click", () => go(step + 1));
  addEventListener("keydown", (event) => {
    const to = { ArrowLeft: step - 1, ArrowRight: step + 1, Home: 1, End: last }[event.key];
    if (to !== undefined && !event.altKey && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      go(to);
    }
  });
  go(1);
});
