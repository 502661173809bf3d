import { byId, element } from "./dom.js";

const COUNTS = ["finished", "active", "abandoned", "answers"];
const REFRESH_MILLISECONDS = 5000;

async function ask(route, body) {
  const response = await fetch(`api/researcher/${route}`, {
    method: body ? "POST" : "GET",
    headers: { "Content-Type": "application/json", Authorization: `Bearer ${location.hash.slice(1)}` },
    body: body && JSON.stringify(body),
  }).catch(() => Promise.reject(new Error("The server does not answer.")));
  if (!response.ok) throw new Error((await response.json()).detail);
  return response;
}

function report(error) {
  Object.assign(byId("problem"), { textContent: error?.message ?? "", hidden: !error });
}

async function refresh() {
  const { title, conditions, erased } = await (await ask("progress")).json();
  const total = (key) => conditions.reduce((sum, row) => sum + row[key], 0).toLocaleString("en");
  byId("summary").textContent = `${title}: ${total("finished")} finished, ${total("active")} in progress, ${erased} withdrawn or erased.`;
  const cells = (row) => COUNTS.map((key) => element("td", { className: "number" }, row[key].toLocaleString("en")));
  byId("conditions").replaceChildren(...conditions.map((row) => element("tr", {}, element("td", {}, row.condition), cells(row))));
  byId("admitted").hidden = false;
  report(null);
}

async function download(table) {
  const href = URL.createObjectURL(await (await ask(`export/${table}.csv`)).blob());
  element("a", { href, download: `${table}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

for (const button of document.querySelectorAll("[data-table]")) {
  button.onclick = () => download(button.dataset.table).catch(report);
}

byId("erase").onsubmit = async (event) => {
  event.preventDefault();
  const participant = event.target.participant.value.trim();
  if (!confirm(`Erase everything from ${participant}? This cannot be undone.`)) return;
  byId("erased").textContent = await ask("erase", { participant }).then(() => "Erased.", (error) => error.message);
  refresh().catch(report);
};

refresh().catch(report);
setInterval(() => refresh().catch(report), REFRESH_MILLISECONDS);
