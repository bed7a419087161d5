import { useSyncExternalStore } from "react";

import { asHubError, ask } from "../hub/client";
import { refresh } from "../hub/queries";
import type { ClientChange, HubError, Operation } from "../hub/types";

export type Progress =
  | { step: "confirming"; preview: ClientChange }
  | { step: "working" | "waiting"; operation: Operation }
  | { step: "done"; operation: Operation; change: ClientChange }
  | { step: "failed"; error: HubError };

// Outside React, so that an install goes on waiting while another view is shown.
const progress = new Map<string, Progress | undefined>();
const observers = new Set<() => void>();

function set(client: string, next: Progress | undefined): Progress | undefined {
  progress.set(client, next);
  observers.forEach((observer) => observer());
  return next;
}

function subscribe(observer: () => void): () => void {
  observers.add(observer);
  return () => void observers.delete(observer);
}

export function useProgress(client: string): Progress | undefined {
  return useSyncExternalStore(subscribe, () => progress.get(client));
}

export function cancel(client: string): void {
  set(client, undefined);
}

export async function previewUninstall(client: string): Promise<void> {
  try {
    const preview = await ask("ChangeClient", {
      client,
      operation: "uninstall",
      dry_run: true,
      share: null,
    });
    set(client, { step: "confirming", preview });
  } catch (thrown) {
    set(client, { step: "failed", error: asHubError(thrown) });
  }
}

export async function perform(client: string, operation: Operation): Promise<void> {
  try {
    for (;;) {
      set(client, { step: "working", operation });
      const change = await ask("ChangeClient", {
        client,
        operation,
        dry_run: false,
        share: null,
      }).catch((error: HubError) => {
        if (error.code !== "client_running") throw error;
      });
      if (change) return void set(client, { step: "done", operation, change });

      const waiting = set(client, { step: "waiting", operation });
      for (let hasQuit = false; !hasQuit;) {
        hasQuit = await ask("AwaitClientExit", { client });
        if (progress.get(client) !== waiting) return;
      }
    }
  } catch (thrown) {
    set(client, { step: "failed", error: asHubError(thrown) });
  } finally {
    refresh("ListClients");
  }
}
