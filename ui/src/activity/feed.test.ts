import { expect, test, vi } from "vitest";

import { Feed } from "./feed";

function follow(log) {
  const seen = {};
  const list = async ({ before, ids, limit }) => {
    const wanted = ids && new Set(ids);
    return log
      .filter(
        (row) => row.matches && row.id < (before ?? Infinity) && (wanted?.has(row.id) ?? true),
      )
      .slice(-limit)
      .map((row) => ({ ...row }));
  };
  const feed = new Feed({ query: "", protocol: false }, list, (calls) =>
    Object.assign(seen, calls),
  );
  const shows = (ids) => vi.waitFor(() => expect(seen.rows?.map((row) => row.id)).toEqual(ids));
  const hear = async (event) => {
    const before = seen.rows;
    feed.hear(event);
    await vi.waitFor(() => expect(seen.rows).not.toBe(before));
  };
  return { feed, seen, shows, hear };
}

test("rows appear, update in place, and leave when they no longer match", async () => {
  const log = [1, 2, 3].map((id) => ({ id, matches: id !== 2, outcome: "pending" }));
  const { feed, seen, shows } = follow(log);
  await shows([1, 3]);
  [log[0].matches, log[1].matches, log[2].outcome] = [false, true, "ok"];
  feed.hear({ changed: "calls", ids: [1, 2, 3] });
  await shows([2, 3]);
  expect(seen.rows[1].outcome).toBe("ok");
});

test("a change to a row that is not loaded leaves no gap", async () => {
  const ids = Array.from({ length: 700 }, (_, index) => index + 1);
  const { feed, seen, shows, hear } = follow(ids.map((id) => ({ id, matches: true })));
  await shows(ids.slice(200));
  await hear({ changed: "calls", ids: [5] });
  await shows(ids.slice(200));
  feed.loadEarlier();
  await shows(ids);
  expect(seen.hasEarlier).toBe(false);
});

test("a flood takes no row from someone who is reading, and following catches up", async () => {
  const log = [{ id: 1, matches: true }];
  const { feed, seen, shows, hear } = follow(log);
  await shows([1]);
  feed.setFollowing(false);
  for (const length of [20_000, 5]) {
    const ids = Array.from({ length }, (_, index) => log.length + 1 + index);
    log.push(...ids.map((id) => ({ id, matches: true })));
    await hear({ changed: "calls", ids });
  }
  await hear({ changed: "everything" });
  expect([seen.rows[0].id, seen.rows.length]).toEqual([1, 20_001]);
  feed.setFollowing(true);
  await shows(log.slice(-500).map((row) => row.id));
});

test("new calls show once every row that someone was reading has been erased", async () => {
  const log = [{ id: 1, matches: true }];
  const { feed, shows, hear } = follow(log);
  await shows([1]);
  feed.setFollowing(false);
  log.pop();
  await hear({ changed: "everything" });
  log.push({ id: 2, matches: true });
  feed.hear({ changed: "calls", ids: [2] });
  await shows([2]);
});
