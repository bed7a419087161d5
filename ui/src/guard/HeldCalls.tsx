import { useQuery } from "@tanstack/react-query";
import { lazy, type ReactElement, Suspense, useDeferredValue } from "react";
import { hubQuery } from "../hub/queries";

const Held = lazy(() => import("./Held"));

/** The selected call if it is held, or else the one that has waited longest. */
export function HeldCalls({ selected }: { selected: number | undefined }): ReactElement {
  const held = useDeferredValue(useQuery(hubQuery("ListApprovals", {})).data) ?? [];
  const shown = held.find(({ id }) => id === selected) ?? held[0];
  return (
    <Suspense>
      {shown && <Held key={shown.id} approval={shown} others={held.length - 1} />}
    </Suspense>
  );
}
