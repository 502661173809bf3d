import { pause } from "./dom.js";

// Both stay under the server's limits.
const BATCH_ANSWERS = 100;
const BATCH_CHARACTERS = 100_000;

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Calls the server until it replies, or until `signal` calls it off. Every route is safe to repeat. */
export async function call(route, { token, body, signal } = {}) {
  for (let wait = 250; ; wait = Math.min(2 * wait, 4000)) {
    signal?.throwIfAborted();
    try {
      const response = await fetch(`api/${route}`, {
        method: body ? "POST" : "GET",
        headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
        body: body && JSON.stringify(body),
        signal: AbortSignal.timeout(15_000),
      });
      if (response.status < 500 && ![408, 429].includes(response.status)) {
        const reply = await response.json();
        dispatchEvent(new CustomEvent("connection", { detail: true }));
        if (response.ok) return reply;
        throw new Refusal(response.status, reply.detail);
      }
    } catch (error) {
      if (error instanceof Refusal) throw error;
    }
    dispatchEvent(new CustomEvent("connection", { detail: false }));
    // The jitter keeps a restarted server from meeting everyone in the same instant.
    await pause(wait * (0.5 + Math.random()));
  }
}

/** One value in the browser's storage. Where storage is blocked, nothing is remembered. */
export class Memory {
  constructor(key) {
    this.key = `textveil ${key}`;
  }

  read() {
    try {
      return JSON.parse(localStorage.getItem(this.key));
    } catch {
      return null;
    }
  }

  /** Returns whether the value was kept. Null removes it. */
  write(value) {
    try {
      if (value === null) localStorage.removeItem(this.key);
      else localStorage.setItem(this.key, JSON.stringify(value));
      return true;
    } catch {
      return false;
    }
  }
}

/** What a browser keeps for one participant: answers not yet stored, and the form that is being filled in. */
export const unsent = (token) => new Memory(`answers ${token}`);
export const draft = (token) => new Memory(`draft ${token}`);

/** Answers wait here, across reloads, until the server says that it has stored them. */
export class Outbox {
  #token;
  #memory;
  #waiting;
  #sending = null;
  #onRefusal;
  #open = new AbortController();

  constructor(token, receipt, onRefusal) {
    this.#token = token;
    this.#memory = unsent(token);
    this.#onRefusal = onRefusal;
    const kept = (this.#memory.read() ?? []).filter((answer) => answer.step >= receipt.stored);
    // A gap means that the server went back to a backup. The participant then goes back with it.
    this.#waiting = kept[0]?.step === receipt.stored ? kept : [];
    this.receipt = receipt;
  }

  /** The first step with no answer, here or on the server. */
  get next() {
    return this.receipt.stored + this.#waiting.length;
  }

  get isEmpty() {
    return this.#waiting.length === 0;
  }

  add(answer) {
    // Another tab may have answered this step in the meantime.
    if (answer.step === this.next && !this.#open.signal.aborted) this.#keep([...this.#waiting, answer]);
    this.send();
  }

  /** Resolves once nothing is waiting. */
  send() {
    if (!this.isEmpty) this.#sending ??= this.#drain();
    return this.#sending;
  }

  /** Drops what is waiting, and sends nothing from now on. */
  close() {
    this.#open.abort();
    this.#keep([]);
  }

  #keep(answers) {
    this.#waiting = answers;
    this.#memory.write(answers.length ? answers : null);
  }

  async #drain() {
    try {
      while (!this.isEmpty) {
        let answers = this.#waiting.slice(0, BATCH_ANSWERS);
        if (JSON.stringify(answers).length > BATCH_CHARACTERS) answers = answers.slice(0, 1);
        this.receipt = await call("answers", { token: this.#token, body: { answers }, signal: this.#open.signal });
        this.#keep(this.#waiting.filter((answer) => answer.step >= this.receipt.stored));
      }
    } catch (refusal) {
      // These would be refused for ever. Without them, a reload resumes at the server's own step.
      if ([400, 413, 422].includes(refusal.status)) this.#keep([]);
      if (!this.#open.signal.aborted) this.#onRefusal(refusal);
    }
    this.#sending = null;
  }
}
