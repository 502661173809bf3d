"""What a reader of a page would miss on a phone, or on paper."""

PHONE = {"width": 390, "height": 844}
# A4 less a browser's default margins, in CSS pixels.
A4 = {"width": 700, "height": 1040}

_CUT_OFF = """() => [...document.querySelectorAll('main *')].filter(element => {
    if (element.closest('svg') && element.tagName != 'svg' || !element.checkVisibility()) return false;
    const box = element.getBoundingClientRect();
    const clips = getComputedStyle(element).overflowX != 'visible' && !element.matches('input,textarea,svg');
    return box.right > document.documentElement.clientWidth + 1 || box.left < -1
        || clips && element.scrollWidth > element.clientWidth + 1;
}).map(element => `${element.tagName} ${element.textContent.trim().slice(0, 40)}`)"""
_SMALL_PLOTS = """() => [...document.querySelectorAll('img.plot')]
    .filter(plot => plot.checkVisibility() && plot.clientWidth < 0.8 * plot.naturalWidth)
    .map(plot => `shrunk: ${plot.alt}`)"""


def layout_faults(browser, html, screen=PHONE):
    """Everything in the page that is cut off, and every plot shrunk until its text is too small."""
    faults = []
    for media, viewport in (("screen", screen), ("print", A4)):
        page = browser.new_page(viewport=viewport)
        page.emulate_media(media=media)
        page.set_content(html)
        page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
        faults += [
            f"{media}: {fault}" for script in (_CUT_OFF, _SMALL_PLOTS) for fault in page.evaluate(script)
        ]
        page.close()
    return faults
