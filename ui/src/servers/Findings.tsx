import { CircleCheck, X } from "lucide-react";
import type { ReactElement } from "react";

import { count } from "../components/format";
import { Problem } from "../components/Notice";
import { Status } from "../components/Status";
import { Text } from "../components/Text";
import type { Finding } from "../hub/types";

export function Findings({
  findings,
  onClose,
}: {
  findings: Finding[];
  onClose: () => void;
}): ReactElement {
  const passed = findings.filter(({ fault }) => !fault).length;
  return (
    <section className="card" aria-label="Diagnosis">
      <div className="stack">
        <div className="row">
          <h2>
            {passed === findings.length
              ? "No faults found"
              : count(findings.length - passed, "fault")}
          </h2>
          <span className="grow">
            <Status
              look={{ icon: CircleCheck, tone: "good", label: `${count(passed, "check")} passed` }}
            />
          </span>
          <button className="quiet" aria-label="Close" onClick={onClose}>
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
