import { CircleCheck, X } from "lucide-react";
import type { ReactElement } from "react";

import { Problem } from "../components/Notice";
import { Status } from "../components/Status";
import { Text } from "../components/Text";
import type { Finding } from "../hub/types";
import { counted, t } from "../language";

export function Findings({
  findings,
  onClose,
}: {
  findings: Finding[];
  onClose: () => void;
}): ReactElement {
  const passed = findings.filter(({ fault }) => !fault).length;
  return (
    <section className="card" aria-label={t("Diagnosis")}>
      <div className="stack">
        <div className="row">
          <h2>
            {passed === findings.length
              ? t("No faults found")
              : counted(findings.length - passed, "1 fault", "{count} faults")}
          </h2>
          <span className="grow">
            <Status
              look={{
                icon: CircleCheck,
                tone: "good",
                label: counted(passed, "1 check passed", "{count} checks passed"),
              }}
            />
          </span>
          <button className="quiet" aria-label={t("Close")} onClick={onClose}>
            <X />
          </button>
        </div>
        {findings.map(
          ({ subject, fault }, index) =>
            fault && (
              <div key={index}>
                <b>
                  <Text>{subject}</Text>
                </b>
                <Problem error={fault} />
              </div>
            ),
        )}
      </div>
    </section>
  );
}
