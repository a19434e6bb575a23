const AXIS = {
  gridcolor: "#edf1f5", linecolor: "#c5cdd5", showline: true, zeroline: false, automargin: true,
  exponentformat: "none", separatethousands: true, title: { standoff: 8, font: { size: 12, color: "#5b6773" } },
};
const LOOK = {
  layout: {
    colorway: PALETTE,
    font: { family: '"Segoe UI", system-ui, sans-serif', size: 12, color: "#1d2733" },
    margin: { l: 50, r: 12, t: 24, b: 44 },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", itemsizing: "constant", traceorder: "normal" },
    hoverlabel: { namelength: -1 },
    xaxis: AXIS,
    yaxis: AXIS,
  },
};
const TOOLS = { displaylogo: false, modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]] };

function draw(element, figure) {
  element.classList.add("drawn");
  return Plotly.react(element, figure.data, { showlegend: true, ...figure.layout, template: LOOK }, TOOLS);
}

function fit() {
  for (const element of document.querySelectorAll(".chart.drawn")) Plotly.relayout(element, { width: element.clientWidth });
}

// One chart a turn, so that the page can be read while the rest are drawn.
(async () => {
  for (const script of document.querySelectorAll(".chart > script")) {
    await new Promise((resume) => setTimeout(resume));
    await draw(script.parentElement, JSON.parse(script.textContent));
  }
})();

let resizing;
addEventListener("resize", () => { clearTimeout(resizing); resizing = setTimeout(fit, 150); });
matchMedia("print").addEventListener("change", fit);
