// Which colonies pass the filters, the best match for the typed text first.

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

// A colony's notes, or those of one period.
function notesOf(colony, period) {
  return period === null ? colony.notes : colony.notes.filter((note) => note.period === period);
}

function matchingColonies(colonies, { text, type, period }) {
  const typed = text.trim().replace(/^\[\[|\]\]$/g, "");
  const words = folded(typed).split(/\s+/);
  const matching = colonies.filter((colony) => {
    const described = folded([fullName(colony), ...colony.terms, ...colony.catalysts].join(" "));
    const isOfType = type === null || colony.type === type;
    return isOfType && notesOf(colony, period).length > 0 && words.every((word) => described.includes(word));
  });
  if (typed) return sortedBy(matching, (colony) => nameRank(colony, typed));
  return period === null ? matching : sortedBy(matching, (colony) => -notesOf(colony, period).length);
}

// Lower is better. A colony that matches only by its words or catalysts comes last.
function nameRank(colony, typed) {
  const spellings = [fullName(colony), shortName(colony), colony.name];
  const [names, wanted] = [spellings.map(folded), folded(typed)];
  const tests = [
    spellings[0] === typed,
    spellings.includes(typed),
    names[0] === wanted,
    names.includes(wanted),
    names.some((name) => name.startsWith(wanted)),
    names[0].includes(wanted),
    true,
  ];
  return tests.indexOf(true);
}

function sortedBy(items, key) {
  const keys = new Map(items.map((item) => [item, key(item)]));
  return [...items].sort((one, other) => keys.get(one) - keys.get(other));
}
