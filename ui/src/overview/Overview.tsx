import "./overview.css";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ReactElement, useState } from "react";

import { Problem } from "../components/Notice";
import { Page } from "../components/Page";
import { Tabs } from "../components/Tabs";
import { hubQuery } from "../hub/queries";
import { FiguresTable, Totals } from "./Figures";
import { News } from "./News";

const PERIODS = [
  ["since:24h", "24 hours"],
  ["since:7d", "7 days"],
  ["since:30d", "30 days"],
  ["", "All"],
] as const;

export function Overview(): ReactElement {
  const [period, setPeriod] = useState<string>("since:7d");
  const { data, error, isPlaceholderData } = useQuery({
    ...hubQuery("GetOverview", { query: period }),
    placeholderData: keepPreviousData,
  });
  return (
    <Page
      title="Overview"
      about="Each figure leads to its calls."
      className="overview"
      actions={<Tabs label="Period" choices={PERIODS} value={period} onChange={setPeriod} />}
    >
      <News />
      {error && <Problem error={error} />}
      {data?.total.calls === 0 && <p className="muted">No calls were made in this period.</p>}
      {!!data?.total.calls && (
        <div className="stack" aria-busy={isPlaceholderData}>
          <Totals figures={data.total} period={period} />
          <FiguresTable title="Server" rows={data.servers} period={period} />
          <FiguresTable title="Tool" rows={data.tools} period={period} />
          <FiguresTable title="Client" rows={data.clients} period={period} />
        </div>
      )}
    </Page>
  );
}
