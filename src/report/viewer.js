// The report's image viewer. It draws from linear half floats, so that exposure and errors are true.

/** @typedef {{ button: HTMLButtonElement, pixels: () => Float32Array, flip: () => Uint8Array, reference: number }} Frame */

/** The canvas is enlarged to about this size. */
const ROOM = [1120, 640];

/** The ends of the scales of relMSE and of the relative difference, before the exposure. */
const TOPS = { relmse: 0.01, difference: 0.2 };

/** Okabe and Ito's blue and orange, for darker and brighter than the reference. */
const SIGNS = [[86, 180, 233], [230, 159, 0]];

/** @type {(text?: string) => Uint8Array} */
const bytes = (text = "") => Uint8Array.from(atob(text), (c) => c.charCodeAt(0));

const COLOURS = bytes(document.body.dataset.colours);

/** @type {(bits: number) => number} */
function fromHalf(bits) {
  const [exponent, fraction] = [(bits >> 10) & 31, (bits & 1023) / 1024];
  const size = exponent === 31 ? NaN : exponent === 0 ? fraction * 2 ** -14 : (1 + fraction) * 2 ** (exponent - 15);
  return bits >> 15 ? -size : size;
}

/** @type {(linear: number) => number} */
const toSrgb = (linear) => 255 * (linear <= 0.0031308 ? 12.92 * linear : 1.055 * linear ** (1 / 2.4) - 0.055);

/** @type {(part: number) => ArrayLike<number>} */
function heat(part) {
  const place = 3 * (part < 1 ? Math.round(255 * part) : 255);
  return COLOURS.subarray(place, place + 3);
}

/** @type {<T>(make: () => T) => () => T} */
function once(make) {
  /** @type {ReturnType<typeof make> | undefined} */
  let made;
  return () => (made ??= make());
}

/** @type {<T extends Element>(root: Element, selector: string, kind: new () => T) => T} */
function find(root, selector, kind) {
  const found = root.querySelector(selector);
  if (found instanceof kind) return found;
  throw new Error(`the viewer has no ${selector}`);
}

/**
 * The colour of each pixel, by its index.
 * @type {(mode: string, frame: Frame, reference: Frame, gain: number) => (index: number) => ArrayLike<number>}
 */
function painter(mode, frame, reference, gain) {
  const [x, r, flip] = [frame.pixels(), reference.pixels(), frame.flip()];
  /** @type {(index: number, of: (x: number, r: number) => number) => number} */
  const mean = (index, of) => (of(x[3 * index], r[3 * index]) + of(x[3 * index + 1], r[3 * index + 1]) + of(x[3 * index + 2], r[3 * index + 2])) / 3;
  switch (mode) {
    case "flip":
      return (index) => heat((gain * (flip[index] ?? 0)) / 255);
    case "relmse":
      return (index) => heat((gain * mean(index, (a, b) => (a - b) ** 2 / (b * b + 0.01))) / TOPS.relmse);
    case "difference":
      return (index) => {
        const part = (gain * mean(index, (a, b) => (a - b) / Math.sqrt(b * b + 0.01))) / TOPS.difference;
        return SIGNS[Number(part > 0)].map((value) => value * Math.min(Math.abs(part), 1));
      };
    default:
      return (index) => [0, 1, 2].map((channel) => toSrgb(gain * x[3 * index + channel]));
  }
}

/** @type {(mode: string, gain: number) => string} */
function legend(mode, gain) {
  /** @type {(top: number) => string} */
  const end = (top) => (top / gain).toPrecision(2);
  if (mode === "image") return `exposure × ${gain.toPrecision(3)}`;
  if (mode === "difference") return `(x − r) / √(r² + 0.01), from −${end(TOPS.difference)} (blue) to ${end(TOPS.difference)} (orange)`;
  return `from 0 (black) to ${end(mode === "flip" ? 1 : TOPS.relmse)} (white)`;
}

/** @type {(root: HTMLElement) => void} */
function start(root) {
  const [width, height, left, top, exposure] = ["width", "height", "left", "top", "exposure"].map((key) => Number(root.dataset[key]));
  const [canvas, output] = [find(root, "canvas", HTMLCanvasElement), find(root, "output", HTMLOutputElement)];
  const mode = find(root, "[name=mode]", HTMLSelectElement);
  const [stops, zoom] = ["stops", "zoom"].map((name) => find(root, `[name=${name}]`, HTMLInputElement));
  /** @type {Frame[]} */
  const frames = [...root.querySelectorAll("button")].map((button) => ({
    button,
    pixels: once(() => Float32Array.from(new Uint16Array(bytes(button.dataset.pixels).buffer), fromHalf)),
    flip: once(() => bytes(button.dataset.flip)),
    reference: Number(button.dataset.reference),
  }));
  const base = Math.max(1, Math.floor(Math.min(ROOM[0] / width, ROOM[1] / height)));
  [canvas.width, canvas.height] = [width * base, height * base];
  const [sheet, image] = [new OffscreenCanvas(width, height), new ImageData(width, height)];

  // The corner is the point of the image at the top left of the canvas.
  let [chosen, isHeld, corner, magnification, pointed] = [0, false, [0, 0], 1, [-1, -1]];
  const shown = () => frames[isHeld ? frames[chosen].reference : chosen];

  function describe() {
    const [x, y] = pointed.map(Math.floor);
    const values = x >= 0 && x < width && y >= 0 && y < height ? [...shown().pixels().subarray(3 * (y * width + x)).subarray(0, 3)] : [];
    const pixel = values.length ? ` · pixel ${left + x},${top + y}: ${values.map((value) => (value / exposure).toPrecision(3)).join(" ")}` : "";
    output.value = `${shown().button.textContent} · ${legend(mode.value, 2 ** stops.valueAsNumber)}${pixel}`;
  }

  function place() {
    corner = [width, height].map((side, axis) => Math.min(Math.max(corner[axis], 0), side - side / magnification));
    const context = canvas.getContext("2d");
    if (!context) return;
    context.imageSmoothingEnabled = false;
    context.drawImage(sheet, corner[0], corner[1], width / magnification, height / magnification, 0, 0, canvas.width, canvas.height);
    describe();
  }

  function paint() {
    const colour = painter(mode.value, shown(), frames[shown().reference], 2 ** stops.valueAsNumber);
    image.data.fill(255);
    for (let index = 0; index < width * height; index++) image.data.set(colour(index), 4 * index);
    sheet.getContext("2d")?.putImageData(image, 0, 0);
    frames.forEach((frame) => frame.button.setAttribute("aria-pressed", String(frame === shown())));
    place();
  }

  /** Follows the slider, and keeps one point of the image where it is. @type {(point: number[]) => void} */
  function magnify(point) {
    const next = 2 ** zoom.valueAsNumber;
    corner = corner.map((at, axis) => point[axis] - ((point[axis] - at) * magnification) / next);
    magnification = next;
    place();
  }

  /** @type {(event: MouseEvent) => number[]} */
  const pointOf = (event) => [event.offsetX, event.offsetY].map((at, axis) => corner[axis] + (at * width) / canvas.clientWidth / magnification);

  frames.forEach((frame, number) => frame.button.addEventListener("click", () => { chosen = number; paint(); }));
  [mode, stops].forEach((control) => control.addEventListener("input", paint));
  zoom.addEventListener("input", () => magnify([width, height].map((side, axis) => corner[axis] + side / magnification / 2)));
  canvas.addEventListener("wheel", (event) => {
    // Until it is clicked, the wheel scrolls the page.
    if (document.activeElement !== canvas) return;
    event.preventDefault();
    zoom.valueAsNumber -= 0.25 * Math.sign(event.deltaY);
    magnify(pointOf(event));
  });
  canvas.addEventListener("pointerdown", (event) => { pointed = pointOf(event); });
  canvas.addEventListener("pointermove", (event) => {
    const point = pointOf(event);
    if (event.buttons) corner = corner.map((at, axis) => at + pointed[axis] - point[axis]);
    else pointed = point;
    place();
  });
  for (const type of /** @type {const} */ (["keydown", "keyup"])) {
    canvas.addEventListener(type, (event) => {
      const step = { ArrowLeft: frames.length - 1, ArrowRight: 1, " ": 0 }[event.key];
      if (step === undefined) return;
      event.preventDefault();
      if (type === "keydown") chosen = (chosen + step) % frames.length;
      isHeld = type === "keydown" && step === 0;
      paint();
    });
  }
  paint();
}

document.querySelectorAll(".viewer").forEach((root) => root instanceof HTMLElement && start(root));
