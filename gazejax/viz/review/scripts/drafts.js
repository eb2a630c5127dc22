/** Keeps edits in the browser's own storage, so that they outlast a reload or a new page. */

const PREFIX = "gazejax.review.";

/**
 * Gives a number by which rows are known again (FNV-1a of their JSON).
 * @param {unknown[]} rows
 */
export function digest(rows) {
  const text = JSON.stringify(rows);
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x1000193);
  return hash;
}

/**
 * Gives the rows of one list that another lacks, as JSON.
 * @param {unknown[]} rows
 * @param {unknown[]} others
 */
export function missingFrom(rows, others) {
  const present = new Set(others.map((row) => JSON.stringify(row)));
  return rows.map((row) => JSON.stringify(row)).filter((row) => !present.has(row));
}

/**
 * Gives all the drafts of one kind of table, of every video, by the footage's identity.
 * @template {TableName} Name
 * @param {Name} table
 * @returns {Map<string, Draft<Tables[Name][number]>>}
 */
export function draftsOf(table) {
  const start = `${PREFIX}${table}.`;
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(start));
    return new Map(keys.map((key) => [key.slice(start.length), JSON.parse(localStorage[key])]));
  } catch {
    return new Map(); // Storage is turned off, which `keep` reports at the first edit.
  }
}

/**
 * Stores a draft, or forgets it if there is none, and says whether the browser allowed that.
 * @param {TableName} table
 * @param {string} identity
 * @param {Draft<unknown> | null} draft
 */
export function keep(table, identity, draft) {
  const key = `${PREFIX}${table}.${identity}`;
  try {
    if (draft) localStorage.setItem(key, JSON.stringify(draft));
    else localStorage.removeItem(key);
    return true;
  } catch {
    return false;
  }
}

/**
 * Brings the player back to where this video was left, and notes where it is left next.
 * @param {string} identity
 * @param {import("review/player.js").Player} player
 */
export function resume(identity, player) {
  const key = `${PREFIX}frame.${identity}`;
  try {
    if (localStorage[key]) player.goTo(Number(localStorage[key]));
    addEventListener("pagehide", () => localStorage.setItem(key, String(player.frame)));
  } catch {} // Without storage, the video starts from its beginning.
}

/**
 * Decides between a draft and the rows that the page was given.
 *
 * If those have changed since the draft was saved, the files are newer and they win. An unsaved
 * draft is never dropped. Where rows stand alone, as boxes do, it also takes in the new ones.
 * @template Row
 * @param {Draft<Row> | undefined} draft
 * @param {Row[]} given
 * @param {boolean} standAlone
 * @returns {Row[]}
 */
export function restore(draft, given, standAlone) {
  if (!draft) return given;
  if (draft.base === digest(given)) return draft.rows;
  if (draft.saved) return given;
  const fresh = standAlone ? missingFrom(given, draft.rows) : [];
  const added = fresh.filter((row) => !draft.removed.includes(row)).map((row) => JSON.parse(row));
  const rows = [...draft.rows, ...added];
  return digest(rows) === digest(given) ? given : rows;
}
