import { startGame } from "./game.js";
import { bear, byId, complain, post } from "./parts.js";
import { startTrial } from "./trial.js";

const parts = [startTrial(), ...(byId("game") ? [startGame()] : [])];

function setLocked(isLocked) {
  byId("lock").hidden = !isLocked;
  for (const section of document.querySelectorAll("#trial, #game")) section.hidden = isLocked;
  byId(isLocked ? "token" : "text").focus();
}

async function unlock() {
  // A header cannot hold other characters, and neither can a token.
  bear(byId("token").value.trim().replace(/[^!-~]/g, " "));
  try {
    await post("unlock", {});
  } catch (error) {
    return complain(byId("token-problem"), error.message);
  }
  // A second click may have opened it meanwhile.
  if (byId("lock").hidden) return;
  byId("token").value = "";
  complain(byId("token-problem"));
  setLocked(false);
  for (const begin of parts) begin();
}

// The server was restarted with a new token. The text and the settings stay as they are.
addEventListener("locked", () => {
  if (!byId("lock").hidden) return;
  setLocked(true);
  complain(byId("token-problem"), "The server has a new token. Enter it to go on: your text is still here.");
});
byId("unlock").addEventListener("click", unlock);
byId("token").addEventListener("keydown", ({ key }) => key === "Enter" && unlock());
if (byId("lock").hidden) for (const begin of parts) begin();
