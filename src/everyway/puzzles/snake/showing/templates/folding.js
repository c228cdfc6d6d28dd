// Draws the CUBES laid so far in the BOX. A place is [up, towards you, right].
const UNIT = 100;
const START = clearestView();
const stepper = document.querySelector(".stepper");
const picture = document.querySelector(".view");
let view = memory.recall("view") ?? { ...START };
let step = 1;

// Gives [right, down, towards the eye].
function project(place, { turn, tilt }) {
  const [up, front, right] = place.map((at, axis) => (at - (BOX[axis] - 1) / 2) * UNIT);
  const near = front * Math.cos(turn) - right * Math.sin(turn);
  return [
    right * Math.cos(turn) + front * Math.sin(turn),
    near * Math.sin(tilt) - up * Math.cos(tilt),
    near * Math.cos(tilt) + up * Math.sin(tilt),
  ];
}

// Of some views from above and in front, the one in which the two closest cells lie farthest apart.
function clearestView() {
  const range = (from, to, by) => Array.from({ length: Math.round((to - from) / by) + 1 }, (_, at) => from + at * by);
  const [ups, fronts, rights] = BOX.map((side) => range(1 - side, side - 1, 1));
  const gaps = ups.flatMap((up) => fronts.flatMap((front) => rights.map((right) => [up, front, right])));
  const places = gaps.filter((gap) => gap.some(Boolean)).map((gap) => gap.map((by, axis) => by + (BOX[axis] - 1) / 2));
  const tilts = BOX[0] === 1 ? [1] : range(0.2, 0.6, 0.02);
  const views = range(-0.7, -0.2, 0.02).flatMap((turn) => tilts.map((tilt) => ({ turn, tilt })));
  const rooms = views.map((one) => Math.min(...places.map((place) => Math.hypot(...project(place, one).slice(0, 2)))));
  return views[rooms.indexOf(Math.max(...rooms))];
}

// The four corners of a face of a cuboid, on the `side` (-1 or 1) of an axis.
function face(centre, halves, axis, side) {
  return [[-1, -1], [-1, 1], [1, 1], [1, -1]].map((signs) =>
    centre.map((at, other) => at + halves[other] * (other === axis ? side : signs[(other - axis + 2) % 3])));
}

function draw(svg, upTo, current, from) {
  const points = (places) => places.map((place) => project(place, from).slice(0, 2).map(Math.round)).join(" ");
  const depth = (place) => project(place, from)[2];
  const centre = BOX.map((side) => (side - 1) / 2), halves = BOX.map((side) => side / 2);
  const facing = [0, 1, 2].map((axis) => (depth(centre.map((at, other) => at + (other === axis))) > 0 ? 1 : -1));
  const reach = Math.hypot(...halves) * UNIT * 1.02, letters = reach / 11;
  const label = (place, text, style) => {
    const [x, y] = project(place, from);
    return `<text x="${x}" y="${y}" font-size="${letters}" paint-order="stroke" stroke-width="${letters / 5}" ${style}>${text}</text>`;
  };

  const walls = facing.map((side, axis) =>
    `<polygon points="${points(face(centre, halves, axis, -side))}" fill="${axis ? "#fafbfc" : "#eef1f5"}" stroke="#c4c9d0" stroke-width="2"/>`);
  const edges = facing.map((side, axis) =>
    `<polygon class="edges" points="${points(face(centre, halves, axis, side))}" fill="none" stroke="#8c959f" stroke-width="2"/>`);
  const solids = [], labels = [label([-0.5 - letters / UNIT / 2, BOX[1] + 0.1, centre[2]], "you", 'fill="#57606a" stroke="#fff"')];
  CUBES.filter((cube) => cube.step <= upTo).forEach((cube, at) => {
    // Earlier cubes are small and clear, so that none hides the new segment.
    const isNew = cube.step === current, half = isNew ? 0.3 : 0.17;
    const shades = isNew ? ["#ef7d8c", "#d1495b", "#a83243"] : ["#c9d9e8", "#9db8d2", "#7799ba"];
    const faces = facing.map((side, axis) => `<polygon points="${points(face(cube.place, [half, half, half], axis, side))}" fill="${shades[axis]}"/>`);
    solids.push([depth(cube.place), `<g class="cube${isNew ? " new" : ""}" opacity="${isNew ? 1 : 0.6}">${faces.join("")}</g>`]);
    if (at) {
      const link = [CUBES[at - 1].place, cube.place];
      const style = isNew ? 'stroke="#7d1626" stroke-width="14"' : 'stroke="#1f4e79" stroke-width="6" opacity=".55"';
      solids.push([Math.min(...link.map(depth)) + 1, `<polyline points="${points(link)}" stroke-linecap="round" ${style}/>`]);
    }
    if (isNew) labels.push(label(cube.place, cube.number, 'fill="#fff" stroke="#7d1626" font-weight="bold"'));
    else if (!at || CUBES[at + 1]?.step === current) labels.push(label(cube.place, cube.number, 'fill="#1f4e79" stroke="#fff"'));
  });
  solids.sort((one, other) => one[0] - other[0]);
  svg.setAttribute("viewBox", [-reach, -reach, 2 * reach, 2 * reach].join(" "));
  svg.innerHTML = [...walls, ...solids.map((solid) => solid[1]), ...edges, ...labels].join("");
}

function redraw() {
  draw(picture, step, step, view);
  memory.keep("view", view);
}

stepper.addEventListener("step", (event) => {
  step = event.detail;
  for (const cube of document.querySelectorAll("[data-from]")) {
    cube.classList.toggle("laid", Number(cube.dataset.from) < step);
    cube.classList.toggle("new", Number(cube.dataset.from) === step);
  }
  redraw();
});

function turnBy(right, down) {
  view = { turn: view.turn + right, tilt: Math.min(Math.max(view.tilt + down, -1.5), 1.5) };
  redraw();
}

// The arrow keys turn the box while it has the focus, or with Shift. Otherwise they move from step to step.
document.addEventListener("keydown", (event) => {
  const way = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
  if (way && (event.shiftKey || event.target === picture) && !event.altKey && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    turnBy(way[0] / 8, way[1] / 8);
  }
});
// A drag must not take the focus, or the arrow keys would stop stepping.
picture.addEventListener("mousedown", (event) => event.preventDefault());

let pointer = null, touched = null, before = null, turning = null;
picture.addEventListener("pointerdown", (event) => {
  pointer = touched = event;
  before = view;
  turning = null;
  picture.setPointerCapture(event.pointerId);
});
picture.addEventListener("pointermove", (event) => {
  if (pointer?.pointerId !== event.pointerId) return;
  turnBy((event.clientX - pointer.clientX) / 100, (event.clientY - pointer.clientY) / 100);
  pointer = event;
});
// A touch scrolls the page only if it begins nearly straight up or down. Any other is kept from the browser, which
// would follow it with an unseen fling that swallows the next tap.
picture.addEventListener("touchmove", (event) => {
  if (!pointer || event.touches.length > 1) return;
  const [{ clientX, clientY }] = event.touches;
  turning ??= 3 * Math.abs(clientX - touched.clientX) > Math.abs(clientY - touched.clientY);
  if (turning && event.cancelable) event.preventDefault();
}, { passive: false });
// The browser took the touch for scrolling.
picture.addEventListener("pointercancel", () => {
  view = before;
  redraw();
});
picture.addEventListener("lostpointercapture", () => (pointer = null));
document.getElementById("reset").addEventListener("click", () => {
  view = { ...START };
  redraw();
});
draw(document.querySelector(".whole"), Infinity, 0, START);
