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
import { t } from "../language";

export const OUTCOMES: Record<Outcome, Look> = {
  pending: { icon: CircleEllipsis, tone: "busy", label: t("Running") },
  held: { icon: CirclePause, tone: "warn", label: t("Held") },
  ok: { icon: CircleCheck, tone: "good", label: t("OK") },
  error: { icon: CircleX, tone: "bad", label: t("Error") },
  input_required: { icon: CircleHelp, tone: "warn", label: t("Input required") },
  denied: { icon: Ban, tone: "bad", label: t("Denied") },
  cancelled: { icon: CircleSlash, tone: "muted", label: t("Cancelled") },
  interrupted: { icon: Unplug, tone: "warn", label: t("Interrupted") },
};
