import { ArrowDown } from "lucide-react";
import { type ReactElement, useState } from "react";

import { bytes, clientName, duration } from "../components/format";
import { Text } from "../components/Text";
import type { Figures } from "../hub/types";
import { numeral, t } from "../language";
import { useNavigation } from "../shell/navigation";

const FIRST_ROWS = 10;
const CAPTIONS = { Server: t("By server"), Tool: t("By tool"), Client: t("By client") };

interface Measure {
  name: string;
  value: (figures: Figures) => number | null;
  format: (value: number) => string;
  /** From this value on, the figure is marked as bad. */
  alarmAt?: number;
  /** The term that selects the calls behind the figure, and what those are. */
  lead: (figures: Figures) => [term: string, meaning: string];
}

const time = (name: string, key: "median_ms" | "p95_ms"): Measure => ({
  name,
  value: (figures) => figures[key],
  format: duration,
  // The figure may be 3% too high, and its own call should be among the rows.
  lead: (figures) => [
    `slower:${Number(((figures[key] ?? 0) * 0.97).toPrecision(3))}ms`,
    t("Show the calls that took this long, or longer"),
  ],
});

const MEASURES: Measure[] = [
  {
    name: t("Calls"),
    value: ({ calls }) => calls,
    format: numeral,
    lead: () => ["", t("Show these calls")],
  },
  {
    name: t("Failed"),
    alarmAt: 10,
    value: ({ calls, failures }) => (100 * failures) / calls,
    format: (share) => (share > 0 && share < 0.1 ? "<0.1%" : `${Number(share.toFixed(1))}%`),
    lead: ({ failures }) => [
      "is:failed",
      t("Show the {count} that failed", { count: numeral(failures) }),
    ],
  },
  time(t("Median"), "median_ms"),
  time(t("95th percentile"), "p95_ms"),
  {
    name: t("Returned"),
    value: ({ reply_bytes }) => reply_bytes,
    format: bytes,
    lead: ({ calls, reply_bytes }) => [
      `larger:${Math.max(0, Math.ceil(reply_bytes / calls) - 1)}`,
      t("Show the replies of average size, or larger"),
    ],
  },
];

interface Props {
  figures: Figures;
  period: string;
}

function Figure({ figures, period, measure }: Props & { measure: Measure }): ReactElement {
  const go = useNavigation();
  const [value, [term, meaning]] = [measure.value(figures), measure.lead(figures)];
  const isAlarming = !!value && value >= (measure.alarmAt ?? Infinity);
  return (
    <button
      className={isAlarming ? "link bad" : "link"}
      title={meaning}
      disabled={!value}
      onClick={() => go.showCalls(`${figures.query} ${period} ${term}`)}
    >
      {value === null ? "–" : measure.format(value)}
    </button>
  );
}

export function Totals(props: Props): ReactElement {
  return (
    <dl className="card totals">
      {MEASURES.map((measure) => (
        <div key={measure.name}>
          <dt className="muted">{measure.name}</dt>
          <dd>
            <Figure {...props} measure={measure} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

export function FiguresTable({
  kind,
  rows,
  period,
}: {
  kind: keyof typeof CAPTIONS;
  rows: Figures[];
  period: string;
}): ReactElement {
  const [order, setOrder] = useState(MEASURES[0] as Measure);
  const [limit, setLimit] = useState(FIRST_ROWS);
  const sorted = rows.toSorted((a, b) => (order.value(b) ?? 0) - (order.value(a) ?? 0));
  return (
    <section className="card figures" aria-label={CAPTIONS[kind]}>
      <table>
        <thead>
          <tr>
            <th scope="col">{t(kind)}</th>
            {MEASURES.map((measure) => (
              <th
                key={measure.name}
                scope="col"
                aria-sort={measure === order ? "descending" : undefined}
              >
                <button className="link muted" onClick={() => setOrder(measure)}>
                  {measure === order && <ArrowDown />}
                  {measure.name}
                </button>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {sorted.slice(0, limit).map((figures) => (
            <tr key={figures.query}>
              <th scope="row" className="clip">
                <Text>{kind === "Client" ? clientName(figures.name) : figures.name}</Text>
                {figures.server && (
                  <span className="muted">
                    <Text>{figures.server}</Text>
                  </span>
                )}
              </th>
              {MEASURES.map((measure) => (
                <td key={measure.name}>
                  <Figure figures={figures} period={period} measure={measure} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > limit && (
        <button className="quiet" onClick={() => setLimit(limit + 200)}>
          {t("Show more ({count} left)", { count: numeral(rows.length - limit) })}
        </button>
      )}
    </section>
  );
}
