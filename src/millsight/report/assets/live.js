const PAUSE = 1000, PATIENCE = 8000;
const TONES = { waiting: "waiting", normal: "running", doubtful: "unusual", alarm: "alarm", stopped: "no data" };
const [shown, models, login, trouble] = ["shown", "models", "login", "trouble"].map((id) => document.getElementById(id));
const overview = shown.querySelector("nav");
let lastAnswer = null;

// Strings become text nodes, so a tag's name is never markup.
function element(name, ...children) {
  const made = document.createElement(name);
  made.append(...children);
  return made;
}

function write(node, text) {
  node.hidden = !text;
  if (node.textContent !== text) node.textContent = text;
}

// The service escapes the table. Left alone while it is the same, it stays where the reader scrolled it.
function showTable(node, html) {
  if (node.content !== html) node.innerHTML = node.content = html;
}

function showCharts(node, charts) {
  while (node.children.length < charts.length) {
    const figure = node.appendChild(element("figure", element("figcaption"), element("div")));
    figure.lastChild.className = "chart";
    figure.lastChild.role = "img";
  }
  charts.forEach((chart, place) => {
    const [caption, area] = node.children[place].children, content = JSON.stringify(chart);
    if (area.content === content) return;
    area.content = content;
    area.ariaLabel = caption.textContent = chart.title;
    area.style.height = `${chart.layout.height}px`;
    draw(area, chart);
  });
}

function showPanel(section, panel) {
  const part = (selector) => section.querySelector(selector);
  section.dataset.tone = panel.tone;
  write(part(".name"), panel.name);
  write(part("h2 .aside"), panel.about);
  write(part(".state"), panel.state);
  write(part(".warning"), panel.refusal);
  part(".figures").replaceChildren(
    ...panel.figures.map(([label, value]) => element("div", element("dd", value), element("dt", label))));
  showCharts(part(".panels"), panel.charts);
  showTable(part(".recent"), panel.table);
}

// With several models, an alarm must not hide below the edge of the screen.
function showOverview(panels) {
  overview.hidden = panels.length < 2;
  overview.replaceChildren(...panels.map((panel, place) => {
    const link = element("a", element("span", `${panel.name}: ${TONES[panel.tone]}`));
    link.href = `#${(models.children[place].id = `model-${place + 1}`)}`;
    link.dataset.tone = panel.tone;
    link.firstChild.className = "state";
    return link;
  }));
}

function show({ panels, mqtt_connected }) {
  const identity = JSON.stringify(panels.map((panel) => [panel.name, panel.about, panel.charts.length]));
  if (models.identity !== identity) {
    models.identity = identity;
    for (const chart of models.querySelectorAll(".drawn")) Plotly.purge(chart);
    models.replaceChildren(...panels.map(() => document.getElementById("model").content.cloneNode(true)));
  }
  panels.forEach((panel, place) => showPanel(models.children[place], panel));
  showOverview(panels);
  write(trouble, mqtt_connected === false ? "The MQTT broker is not connected. The service keeps trying." : "");
  const news = panels.find((panel) => panel.tone === "alarm") ?? panels.find((panel) => panel.tone === "stopped");
  document.title = `${news ? `${news.name}: ${TONES[news.tone]}` : "Live"} · millsight`;
}

function showStale(reason) {
  shown.className = "stale";
  document.title = "No connection · millsight";
  write(trouble, reason + (lastAnswer ? ` What you see is from ${lastAnswer.toLocaleTimeString()}.` : ""));
}

// The token lives in this tab alone and travels in a header: never in an address, and never in a cookie.
async function refresh() {
  const token = sessionStorage.getItem("token");
  login.hidden = token !== null || login.dataset.needed === "false";
  if (!login.hidden) return;
  const bytes = String.fromCharCode(...new TextEncoder().encode(token ?? ""));
  const headers = token === null ? {} : { Authorization: `Bearer ${bytes}` };
  const response = await fetch("live", { headers, signal: AbortSignal.timeout(PATIENCE) });
  if (response.status === 401) {
    sessionStorage.removeItem("token");
    login.dataset.needed = "true";
    return showStale("The service did not accept the token.");
  }
  show(await response.json());
  shown.className = "";
  lastAnswer = new Date();
}

login.addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", login.querySelector("input").value.trim());
  login.reset();
});

(async () => {
  for (;;) {
    await refresh().catch(() => showStale("The service does not answer."));
    await new Promise((resume) => setTimeout(resume, PAUSE));
  }
})();
