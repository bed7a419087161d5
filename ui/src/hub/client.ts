import { Channel, invoke } from "@tauri-apps/api/core";
import { listen } from "@tauri-apps/api/event";

import { t } from "../language";
import type { Api, Event, HubError, Saving } from "./types";

/** What the log calls this program. */
export const CLIENT = "mcp-tray";

const observers = new Set<(event: Event) => void>();

/** Rejects with a `HubError`. A request in a `slot` ends the one that was there. */
export function ask<Name extends keyof Api>(
  name: Name,
  request: Api[Name]["request"],
  slot?: string,
): Promise<Api[Name]["reply"]> {
  return invoke("ask", { request: { [name]: request }, slot });
}

export const abandon = (slot: string): void => void invoke("abandon", { slot });

/** For a request with many replies, one of its kind at a time. Returns a function that ends it. */
export function follow<Name extends keyof Api>(
  name: Name,
  request: Api[Name]["request"],
  onReply: (reply: Api[Name]["reply"]) => void,
  onFailure: (error: HubError) => void,
): () => void {
  const replies = new Channel(onReply);
  invoke("follow", { request: { [name]: request }, slot: name, replies }).catch(onFailure);
  return () => abandon(name);
}

export const getDesktop = (): Promise<{ starts_at_login: boolean; has_tray: boolean }> =>
  invoke("get_desktop");
export const setStartAtLogin = (wanted: boolean): Promise<void> =>
  invoke("set_start_at_login", { wanted });
export const startHub = (): Promise<void> => invoke("start_hub");
export const pickFolder = (): Promise<string | null> => invoke("pick_folder");
export const exportCalls = (filter: object, onProgress: (saving: Saving) => void): Promise<void> =>
  invoke("export", { ...filter, progress: new Channel(onProgress) });
export const quit = (): Promise<void> => invoke("quit");

type Place = { call: number } | { guard: string } | "clients";

/** Hears of each place that is picked in the tray. Returns a function that stops hearing. */
export function onPlaceWanted(show: (place: Place) => void): () => void {
  const collect = async (): Promise<void> => {
    const place = await invoke<Place | null>("take_wanted_place");
    if (place) show(place);
  };
  const listening = listen("raised", () => void collect());
  void listening.then(collect);
  return () => void listening.then((stop) => stop());
}

export async function followHub(): Promise<void> {
  await listen<Event>("hub", ({ payload }) => observers.forEach((observer) => observer(payload)));
}

/** Returns a function that stops observing. */
export function observe(observer: (event: Event) => void): () => void {
  observers.add(observer);
  return () => void observers.delete(observer);
}

export function asHubError(thrown: unknown): HubError {
  return typeof thrown === "object" && thrown !== null && "code" in thrown
    ? (thrown as HubError)
    : { code: "invalid_input", cause: String(thrown), fix: t("Reopen the window.") };
}
