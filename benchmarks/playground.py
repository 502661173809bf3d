"""Times a warm slider move in headless Chromium, from the key press to the frame that shows the answer.

python benchmarks/playground.py
"""

import shutil
import subprocess
import sys
import time

import numpy as np
from playwright.sync_api import sync_playwright

from textveil import Lexicon
from textveil.auditing.channel import _build
from textveil.playground.game import TRIOS
from textveil.playground.trial import ALLOCATIONS, EPSILONS, EXAMPLE, MAX_CHARACTERS, Bench

SENTENCES = " ".join(text for trio in TRIOS for text in trio)
TEXTS = {
    "sentence": EXAMPLE,
    "paragraph": SENTENCES[:500],
    "longest": f"{SENTENCES} {EXAMPLE} {SENTENCES.upper()}"[:MAX_CHARACTERS],
}
# A message posted from an animation frame arrives once that frame is laid out and painted.
WATCH = """() => {
  let pressed;
  document.addEventListener("keydown", (event) => {
    pressed = event.timeStamp;
    window.took = new Promise((resolve) => { window.finish = resolve; });
  }, true);
  new MutationObserver(() => requestAnimationFrame(() => {
    const channel = new MessageChannel();
    channel.port1.onmessage = () => window.finish?.(performance.now() - pressed);
    channel.port2.postMessage(0);
  })).observe(document.getElementById("result"), { childList: true });
}"""


def sweep(page):
    """Milliseconds for each step up the slider. Every step has an ε that the one before did not."""
    page.press("#epsilon", "Home")
    page.wait_for_timeout(400)
    page.wait_for_selector("#result[aria-busy=false]")
    times = []
    for _ in EPSILONS[1:]:
        page.keyboard.press("ArrowRight")
        times.append(page.evaluate("window.took"))
    return times


def time_moves(url):
    print(f"{'text':10} {'words':>5} {'split':9} {'median ms':>9} {'95% ms':>7}")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        page = browser.new_page()
        page.goto(url)
        page.evaluate(WATCH)
        for name, text in TEXTS.items():
            page.fill("#text", text)
            for allocate in ALLOCATIONS:
                page.check(f"[value={allocate}]")
                median, slow = np.percentile(sweep(page), [50, 95])
                words = page.locator(".words li").count()
                print(f"{name:10} {words:5} {allocate:9} {median:9.0f} {slow:7.0f}", flush=True)
        browser.close()


def time_attackers():
    bench = Bench(Lexicon.load())
    outputs = np.random.default_rng(0).choice(len(bench.lexicon), 100, p=bench.lexicon.frequencies)
    start = time.perf_counter()
    audited = _build(bench.mechanism, bench.lexicon, 8.3)["best"][outputs]
    middle = time.perf_counter()
    guessed = bench._attacker.guess(outputs, 8.3)
    slow, fast = middle - start, time.perf_counter() - middle
    print(f"100 guesses at a new ε: {1000 * fast:.1f} ms, {slow / fast:,.0f} times faster than the audit's")
    print(f"whole channel ({slow:.1f} s). They agree on {np.sum(audited == guessed)}.")


def main():
    command = [sys.executable, "-m", "textveil", "serve", "--port", "0"]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            url = server.stdout.readline().split()[-1]
            print(f"The server was ready in {time.perf_counter() - start:.1f} s.")
            time_moves(url)
        finally:
            server.terminate()
    time_attackers()


if __name__ == "__main__":
    main()
