import "./overview.css";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ReactElement, useState } from "react";

import { Problem } from "../components/Notice";
import { Page } from "../components/Page";
import { Tabs } from "../components/Tabs";
import { hubQuery } from "../hub/queries";
import { t } from "../language";
import { FiguresTable, Totals } from "./Figures";
import { News } from "./News";

const PERIODS = [
  ["since:24h", t("24 hours")],
  ["since:7d", t("7 days")],
  ["since:30d", t("30 days")],
  ["", t("All")],
] as const;

export default function Overview(): ReactElement {
  const [period, setPeriod] = useState<string>("since:7d");
  const { data, error, isPlaceholderData } = useQuery({
    ...hubQuery("GetOverview", { query: period }),
    placeholderData: keepPreviousData,
  });
  return (
    <Page
      title={t("Overview")}
      about={t("Each figure leads to its calls.")}
      className="overview"
      actions={<Tabs label={t("Period")} choices={PERIODS} value={period} onChange={setPeriod} />}
    >
      <News />
      {error && <Problem error={error} />}
      {data?.total.calls === 0 && (
        <p className="muted">{t("No calls were made in this period.")}</p>
      )}
      {!!data?.total.calls && (
        <div className="stack" aria-busy={isPlaceholderData}>
          <Totals figures={data.total} period={period} />
          <FiguresTable kind="Server" rows={data.servers} period={period} />
          <FiguresTable kind="Tool" rows={data.tools} period={period} />
          <FiguresTable kind="Client" rows={data.clients} period={period} />
        </div>
      )}
    </Page>
  );
}
