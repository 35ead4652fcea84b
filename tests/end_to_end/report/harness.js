// Loads each of `pages` at each of `widths`, and leaves what it saw as JSON in the body.

function observe(frame) {
  const page = frame.contentDocument;
  const all = (selector, within = page) => [...within.querySelectorAll(selector)];
  const texts = (selector, within) => all(selector, within).map((own) => own.textContent);
  const rows = (selector, within) =>
    all(`${selector} tbody tr`, within).map((row) => texts("th, td:not(.bar)", row));
  const box = (element) => element.getBoundingClientRect();
  const isShown = (element) => box(element).width > 0 && box(element).height > 0;
  const sticksOut = (text) => {
    const [own, chart] = [box(text), box(text.ownerSVGElement)];
    return own.left < chart.left - 1 || own.right > chart.right + 1;
  };
  const results = page.querySelector("#results article");
  return {
    width: frame.contentWindow.innerWidth,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    sections: all("section").filter(isShown).map((own) => own.id),
    empty: all("section:has(> .absent)").map((own) => own.id),
    foreign: all("b, img, script, link, iframe, [src], [onerror], [href]:not([href^='#'])").length,
    cut_labels: all("svg text").filter(sticksOut).map((own) => own.textContent),
    untitled_charts: all("svg[role=img]:not(:has(> title))").length,
    drawn: all("#map .chart > svg path").filter(isShown).map((own) => own.classList[0]),
    verdict: texts("h1")[0],
    text: page.body.textContent,
    legend: texts("#map .legend li"),
    confusion: rows(".confusion", results),
    classes: rows(".class", results),
    subjects: rows(".subject", results),
    suspects: rows(".suspects").map((row) => row.slice(1)),
    ranking: rows(".ranking"),
    lanes: all(".lanes svg:has(.truth:not([d='']))").filter(isShown).length,
    signals: all(".signals svg:has(.trace)").filter(isShown).length,
    cores: rows(".cores"),
    sizes: rows("#sizes"),
    trials: texts(".heat tbody td[class]"),
  };
}

const seen = {};
let waiting = Object.keys(pages).length * widths.length;
for (const [name, html] of Object.entries(pages)) {
  seen[name] = [];
  widths.forEach((width, index) => {
    const frame = document.createElement("iframe");
    frame.style = `width: ${width}px; height: 800px; border: 0`;
    frame.srcdoc = html;
    frame.onload = () => {
      seen[name][index] = observe(frame);
      if (--waiting === 0) {
        // Escaped, so that the dumped HTML holds the JSON unchanged.
        const escape = (letter) => "\\u" + letter.charCodeAt(0).toString(16).padStart(4, "0");
        document.body.textContent = JSON.stringify(seen).replace(/[<>&\u00a0]/g, escape);
      }
    };
    document.body.append(frame);
  });
}
