import { useMutation } from "@tanstack/react-query";
import { Play } from "lucide-react";
import type { ReactElement } from "react";

import { ClientCards } from "../clients/Clients";
import { Problem } from "../components/Notice";
import { Page } from "../components/Page";
import { ask, CLIENT } from "../hub/client";
import { t } from "../language";

/** Stands in for Activity until a call is on record. */
export default function Welcome(): ReactElement {
  const sample = useMutation({ mutationFn: () => ask("RunSample", { client: CLIENT }) });
  return (
    <Page
      title={t("Welcome to MCP Tray")}
      about={t(
        "See every tool call that your AI makes, keep its tokens in the keyring, and let it run code in a sandbox.",
      )}
    >
      <ClientCards foundOnly />
      <section className="card">
        <div className="stack">
          <div className="row">
            <div className="grow">
              <h2>{t("Or try it first")}</h2>
              <p className="muted">
                {t("Add up 1 to 100 in the sandbox, and see the call on record.")}
              </p>
            </div>
            <button disabled={sample.isPending} onClick={() => sample.mutate()}>
              <Play /> {t("Run a sample call")}
            </button>
          </div>
          {sample.error && <Problem error={sample.error} />}
        </div>
      </section>
    </Page>
  );
}
