import type { CallSummary, Event, HubError, ListCalls } from "../hub/types";

const PAGE = 500;
/** A window left open all day must not grow without end. */
const MOST_ROWS = 20_000;
/** Rows that move more often than this cannot be read, and would keep the window busy. */
const REST_MS = 60;

export interface Filter {
  query: string;
  protocol: boolean;
}

export interface Calls {
  /** Oldest first; `undefined` until the first answer. */
  rows?: CallSummary[];
  hasEarlier: boolean;
  error?: HubError;
}

/** Keeps the rows that match a filter current. It asks one thing at a time, so answers cannot cross. */
export class Feed {
  private calls: Calls = { hasEarlier: false };
  private changed = new Set<number>();
  private wanted: "newest" | "earlier" | undefined = "newest";
  private working = false;
  private closed = false;
  private following = true;
  /** Whether new rows were left out, to keep those that someone is reading. */
  private hasLater = false;

  constructor(
    private readonly filter: Filter,
    private readonly list: (request: ListCalls) => Promise<CallSummary[]>,
    private readonly show: (calls: Calls) => void,
  ) {
    void this.work();
  }

  hear(event: Event): void {
    if (event.changed === "everything" && this.following) this.wanted = "newest";
    else if (event.changed === "everything") {
      this.calls.rows?.forEach(({ id }) => this.changed.add(id));
      this.hasLater = true;
      if (!this.calls.rows) this.wanted = "newest";
    }
    if (event.changed === "calls") event.ids.forEach((id) => this.changed.add(id));
    void this.work();
  }

  loadEarlier(): void {
    this.wanted ??= "earlier";
    void this.work();
  }

  setFollowing(following: boolean): void {
    this.following = following;
    if (following && this.hasLater) this.hear({ changed: "everything" });
  }

  close(): void {
    this.closed = true;
  }

  private async work(): Promise<void> {
    if (this.working) return;
    this.working = true;
    while (!this.closed && (this.wanted || this.changed.size > 0)) {
      this.calls = await this.step().catch((error: HubError) => ({ hasEarlier: false, error }));
      if (!this.closed) this.show(this.calls);
      await new Promise((done) => setTimeout(done, REST_MS));
    }
    this.working = false;
  }

  private async step(): Promise<Calls> {
    const { rows, hasEarlier } = this.calls;
    const request = { ...this.filter, before: null, ids: null, limit: PAGE };
    const wanted = this.wanted;
    this.wanted = undefined;
    if (wanted === "earlier" && rows?.[0]) {
      const page = await this.list({ ...request, before: rows[0].id });
      return { rows: [...page, ...rows], hasEarlier: page.length === PAGE };
    }

    const changed = this.changed;
    this.changed = new Set();
    if (wanted || !rows) {
      this.hasLater = false;
      const page = await this.list(request);
      return { rows: page, hasEarlier: page.length === PAGE };
    }
    const oldest = hasEarlier ? (rows[0]?.id ?? 0) : 0;
    const newest = this.hasLater ? (rows.at(-1)?.id ?? 0) : Infinity;
    const fresh = await this.list({ ...request, ids: [...changed], limit: changed.size });
    const all = [
      ...rows.filter((row) => !changed.has(row.id)),
      ...fresh.filter((row) => row.id >= oldest && row.id <= newest),
    ];
    all.sort((a, b) => a.id - b.id);
    // With every row gone, there is no place left to keep.
    if (all.length === 0 && this.hasLater) this.wanted = "newest";
    if (!this.following) {
      this.hasLater ||= all.length > MOST_ROWS;
      return { rows: all, hasEarlier };
    }
    return { rows: all.slice(-MOST_ROWS), hasEarlier: hasEarlier || all.length > MOST_ROWS };
  }
}
