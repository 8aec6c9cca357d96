// One mutant: its edit, what became of it, and what to do next.

const badge = (state) =>
  el(`span.badge.${state}`, {}, state in DIAGNOSES ? `survived, ${state}` : stateName(state));

/** The open card stands in the source and tells everything. The others are entries of a list. */
function card(mutant, isOpen) {
  const { file, id, state } = mutant;
  const { before, after, notes, tests, reach, provisional, output } = detailsOf(file).mutants[mutant.place];
  const place = `${file.path}:${mutant.line}:${mutant.byteColumn}`;
  const heading = el(
    "header",
    {},
    badge(state),
    provisional && el("span.badge.not-run", {}, "provisional"),
    el("a.place", { href: addressOf({ mutant: id }) }, place),
    el("span.quiet", {}, mutant.rule, mutant.declaration && ` in ${mutant.declaration}`),
    isOpen && copier(linkTo(mutant), "Copy link"),
    isOpen &&
      el("a.close", { href: addressOf({ file: file.path }), ariaLabel: "Close", title: "Close (Esc)" }, "×"),
  );
  const commands = [`go-mutants explain ${id}`, `go-mutants ${report.rerun.replace("ID", id)}`];
  return el(
    `article.card.${state}.${isOpen ? "open" : ""}`,
    {},
    heading,
    diff(before, after),
    notes.map((note, index) => el(index ? "p.quiet" : "p", {}, prose(note))),
    tests && el("p", {}, el("span.quiet", {}, "Tests to extend: "), tests),
    isOpen && [
      reach && el("p.quiet", {}, reach),
      output && el("pre.output", { tabIndex: 0 }, output),
      el(
        "footer",
        {},
        commands.map((command) => copier(command, el("code", {}, command))),
      ),
    ],
  );
}

const linkTo = (mutant) => new URL(`#mutant=${mutant.id}`, location.href).href;

function copier(text, label) {
  const button = el("button.copy", { title: "Copy" }, label);
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text);
      button.classList.add("copied");
      setTimeout(() => button.classList.remove("copied"), 1200);
    } catch {
      // Pages served over plain HTTP have no clipboard.
      fill(button, el("code", {}, text));
      getSelection().selectAllChildren(button);
    }
  };
  return button;
}

/** The lines before and after, with the tokens that differ marked. */
function diff(before, after) {
  const [old, now] = [before, after].map((lines) => lines.map((line) => tokens(line)));
  const [left, right] = [old.flat(), now.flat()];
  const most = Math.min(left.length, right.length);
  let [head, tail] = [0, 0];
  while (head < most && left[head][0] === right[head][0]) head += 1;
  while (head + tail < most && left.at(-1 - tail)[0] === right.at(-1 - tail)[0]) tail += 1;
  const side = (lines, all, tag) => {
    const changed = new Set(all.slice(head, all.length - tail));
    return lines.map((line) =>
      el(
        tag,
        {},
        line.map((token) => (changed.has(token) ? el("mark", {}, paint(token)) : paint(token))),
      ),
    );
  };
  return el("div.diff", {}, side(old, left, "del"), side(now, right, "ins"));
}
