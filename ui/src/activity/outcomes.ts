import {
  Ban,
  CircleCheck,
  CircleEllipsis,
  CircleHelp,
  CirclePause,
  CircleSlash,
  CircleX,
  Unplug,
} from "lucide-react";

import type { Look } from "../components/Status";
import type { Outcome } from "../hub/types";

export const OUTCOMES: Record<Outcome, Look> = {
  pending: { icon: CircleEllipsis, tone: "busy", label: "Running" },
  held: { icon: CirclePause, tone: "warn", label: "Held" },
  ok: { icon: CircleCheck, tone: "good", label: "OK" },
  error: { icon: CircleX, tone: "bad", label: "Error" },
  input_required: { icon: CircleHelp, tone: "warn", label: "Input required" },
  denied: { icon: Ban, tone: "bad", label: "Denied" },
  cancelled: { icon: CircleSlash, tone: "muted", label: "Cancelled" },
  interrupted: { icon: Unplug, tone: "warn", label: "Interrupted" },
};
