const theme = JSON.parse(document.getElementById("theme").textContent);

// Charts are drawn one at a time, top first, so that the page can be read meanwhile.
let drawing = Promise.resolve();
const views = new WeakMap();

async function draw(chart) {
  const width = chart.clientWidth;
  if (!width || chart.dataset.width == width) return;
  chart.dataset.width = width;
  const spec = JSON.parse(chart.nextElementSibling.textContent);
  const legend = { disable: true };
  const axisY = { labelLimit: 0.3 * width };
  // A redrawn chart keeps its controls where the reader left them.
  for (const control of spec.params ?? []) {
    control.value = views.get(chart)?.view.signal(control.name) ?? control.value;
  }
  views.get(chart)?.finalize();
  const drawn = await vegaEmbed(
    chart,
    { ...spec, width, background: null, autosize: { type: "fit-x", contains: "padding" } },
    { mode: "vega-lite", renderer: "svg", actions: false, config: { ...theme, legend, axisY } },
  );
  views.set(chart, drawn);
  await new Promise((resolve) => setTimeout(resolve));
}

function drawAll(within) {
  document.body.dataset.ready = false;
  for (const chart of within.querySelectorAll(".chart")) {
    drawing = drawing.then(() => draw(chart)).catch(console.error);
  }
  const mine = drawing;
  mine.then(() => (document.body.dataset.ready = mine === drawing));
}

for (const chooser of document.querySelectorAll(".chooser")) {
  const buttons = chooser.querySelectorAll(".choices button");
  const choices = chooser.querySelectorAll(".choice");
  buttons.forEach((chosen) =>
    chosen.addEventListener("click", () => {
      buttons.forEach((button, at) => {
        button.setAttribute("aria-pressed", button === chosen);
        choices[at].hidden = button !== chosen;
      });
      drawAll(chooser);
    }),
  );
}

let resting;
addEventListener("resize", () => {
  clearTimeout(resting);
  resting = setTimeout(() => drawAll(document), 200);
});

// Paper cannot unfold anything.
let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("details:not([open])")];
  folded.forEach((each) => (each.open = true));
});
addEventListener("afterprint", () => folded.forEach((each) => (each.open = false)));

drawAll(document);
