import { call, Memory, Outbox, Refusal } from "./connection.js";
import { byId, element } from "./dom.js";
import { askConsent, askForm, askTrial, showMessage } from "./pages.js";

const query = new URLSearchParams(location.search);
const prolific = Object.fromEntries(
  ["prolific_pid", "study_id", "session_id"].map((name) => [name, query.get(name.toUpperCase()) || null]),
);
let stopped = false;

addEventListener("connection", ({ detail: isUp }) => {
  byId("status").textContent = isUp ? "" : "No connection. You can carry on: your answers are sent when it returns.";
});
// A personal link pasted into this tab changes only the part after #, which loads nothing by itself.
addEventListener("hashchange", () => location.reload());

function stop(title, text) {
  stopped = true;
  byId("own").hidden = byId("progress").hidden = true;
  showMessage(title, text);
}

function stopOn(error) {
  if (stopped) return;
  if (!(error instanceof Refusal)) {
    stop("Something went wrong", "Please reload this page. You will carry on from where you were.");
    throw error;
  }
  stop("The study cannot go on", error.message);
}

async function findSession(token) {
  try {
    return token && (await call("session", { token }));
  } catch (refusal) {
    if (refusal.status === 401) return null;
    throw refusal;
  }
}

async function join(memory) {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  const token = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  memory.write(token);
  try {
    return (await call("join", { body: { token, consent: true, ...prolific } })).token;
  } catch (refusal) {
    if (refusal.status === 422) refusal.message = "The Prolific details in your link are not valid.";
    throw refusal;
  }
}

function offerWithdrawal(token, memory, outbox) {
  byId("own").hidden = false;
  byId("personal-link").value = `${location.origin}${location.pathname}${location.search}#${token}`;
  byId("personal-link").onfocus = (event) => event.target.select();
  byId("withdraw").onclick = async () => {
    if (!confirm("Withdraw from the study and erase all of your answers? This cannot be undone.")) return;
    stop("Erasing your answers…", "Please keep this page open.");
    try {
      await call("withdraw", { token, body: {} });
    } catch (refusal) {
      // An unknown token means that an earlier try went through.
      if (refusal.status !== 401) return stop("Your answers are not erased yet", "Please reload and try again.");
    }
    outbox.discard();
    memory.write(null);
    stop("You have withdrawn", "Everything that you gave us is erased. You can close this page.");
  };
}

async function run() {
  const study = await call("study");
  document.title = study.title;
  const memory = new Memory(`${study.id} ${prolific.prolific_pid}`);
  const linked = location.hash.match(/^#([0-9a-f]{32})$/)?.[1];
  let token = linked ?? memory.read();
  let session = await findSession(token);
  if (!session) {
    if (linked) return stop("No record of you", "This study holds no answers for that personal link.");
    if (!(await askConsent(study))) return stop("Thank you", "Nothing was stored. You can close this page.");
    showMessage("One moment…");
    // Another tab may have joined while this one showed the consent text. Its token must not be lost.
    token = memory.read();
    session = await findSession(token);
    if (!session) {
      token = await join(memory);
      session = await call("session", { token });
    }
  }
  // Where storage is blocked, the address keeps the token, so that a reload still resumes.
  const isRemembered = memory.write(token);
  history.replaceState(null, "", location.pathname + location.search + (isRemembered ? "" : `#${token}`));

  const outbox = new Outbox(token, session, stopOn);
  offerWithdrawal(token, memory, outbox);
  addEventListener("beforeunload", (event) => {
    if (!outbox.isEmpty && outbox.next === session.order.length && !stopped) event.preventDefault();
  });
  outbox.send();

  const progress = Object.assign(byId("progress"), { max: session.order.length, hidden: false });
  while (!stopped && (progress.value = outbox.next) < session.order.length) {
    const step = outbox.next;
    const page = session.pages[session.order[step]];
    const answer = await (page.kind === "trial" ? askTrial(page, study.trials) : askForm(page));
    outbox.add({ step, ...answer });
  }
  if (stopped) return;
  showMessage("Saving your answers…", "Please keep this page open.");
  await outbox.send();
  if (stopped) return;

  const address = outbox.receipt.completion_url;
  showMessage("Thank you", study.thanks, address ? element("a", { href: address }, "Complete the study") : "");
  // Someone who comes back after finishing may want to withdraw, so they are not sent on.
  const finishedEarlier = session.stored === session.order.length;
  if (address && !finishedEarlier) location.assign(address);
}

run().catch(stopOn);
