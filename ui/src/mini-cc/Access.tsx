import { CircleX, FolderOpen, ShieldCheck, TriangleAlert } from "lucide-react";
import { type ReactElement, useState } from "react";

import { Problem } from "../components/Notice";
import { useOption } from "../components/Options";
import { type Look, Status } from "../components/Status";
import { pickFolder } from "../hub/client";
import type { Confinement, MiniCcInfo } from "../hub/types";
import { fromHub, t } from "../language";

export function Access({ info }: { info: MiniCcInfo }): ReactElement {
  const [typed, setTyped] = useState<string>();
  const workdir = useOption(["mini-cc", "workdir"]);
  const network = useOption(["mini-cc", "network"]);
  const choose = (folder: string | null | undefined): void => {
    if (folder && folder !== info.workdir)
      workdir.mutate(folder, { onSuccess: () => setTyped(undefined) });
    else setTyped(undefined);
  };
  const grants = [
    ...info.read_folders.map((folder) => t("May read {folder}", { folder })),
    ...info.write_folders.map((folder) => t("May write to {folder}", { folder })),
  ];
  const look = ({ attempt, refused }: Confinement): Look =>
    refused
      ? {
          icon: ShieldCheck,
          tone: "good",
          label: t("Cannot {attempt}", { attempt: fromHub(attempt) }),
        }
      : { icon: CircleX, tone: "bad", label: t("Could {attempt}", { attempt: fromHub(attempt) }) };
  return (
    <section className="card" aria-label={t("Sandbox")}>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          choose(typed);
        }}
      >
        <h2>{t("Working folder")}</h2>
        <div className="row">
          <input
            className="field grow"
            aria-label={t("Working folder")}
            title={info.workdir}
            spellCheck={false}
            value={typed ?? info.workdir}
            onChange={(event) => setTyped(event.target.value)}
          />
          {typed === undefined ? (
            <button type="button" onClick={() => void pickFolder().then(choose)}>
              <FolderOpen /> {t("Choose…")}
            </button>
          ) : (
            <button className="primary">{t("Save")}</button>
          )}
        </div>
        {workdir.error && <Problem error={workdir.error} />}
      </form>
      <div className="stack">
        <h2>{t("What is enforced")}</h2>
        <ul>
          {info.confinements.map((confinement) => (
            <li key={confinement.attempt}>
              <Status look={look(confinement)} />
            </li>
          ))}
          {grants.map((label) => (
            <li key={label}>
              <Status look={{ icon: TriangleAlert, tone: "warn", label }} />
            </li>
          ))}
        </ul>
        <label className="row">
          <input
            type="checkbox"
            checked={info.network}
            onChange={(event) => network.mutate(event.target.checked)}
          />
          {t("Let code use the network")}
        </label>
        {network.error && <Problem error={network.error} />}
        <p className="muted small">
          {info.confinements.length > 0 &&
            t("Tested just now, with {mechanism}. ", { mechanism: info.mechanism })}
          {info.limits}
        </p>
      </div>
    </section>
  );
}
