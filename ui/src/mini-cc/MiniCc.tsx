import "./mini-cc.css";

import { useQuery } from "@tanstack/react-query";
import type { ReactElement } from "react";

import { Problem } from "../components/Notice";
import { Page } from "../components/Page";
import { hubQuery } from "../hub/queries";
import { t } from "../language";
import { Access } from "./Access";
import { Interpreters } from "./Interpreters";
import { Playground } from "./Playground";

export default function MiniCc(): ReactElement {
  // An interpreter may be installed without the hub hearing of it.
  const { data: info, error } = useQuery({
    ...hubQuery("InspectMiniCc", {}),
    refetchOnMount: "always",
  });
  const problem = error ?? info?.error;
  return (
    <Page
      title={t("mini-cc")}
      about={t(
        "The built-in server. It runs a model’s code in a sandbox, with your own interpreters.",
      )}
      className="mini-cc wide"
    >
      {problem && <Problem error={problem} />}
      {!info && !error && (
        <p className="muted">{t("Finding interpreters and testing the sandbox…")}</p>
      )}
      {info && (
        <div className="columns">
          <Playground languages={info.languages.filter((language) => !language.error)} />
          <div className="stack">
            <Access info={info} />
            <Interpreters languages={info.languages} />
          </div>
        </div>
      )}
    </Page>
  );
}
