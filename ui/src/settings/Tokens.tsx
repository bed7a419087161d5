import { useMutation, useQuery } from "@tanstack/react-query";
import { KeyRound } from "lucide-react";
import { type ReactElement, useState } from "react";

import { Problem } from "../components/Notice";
import { Text } from "../components/Text";
import { ask } from "../hub/client";
import { hubQuery } from "../hub/queries";
import { t } from "../language";
import { Snippet } from "../payload/Snippet";

/** Who may call the HTTP endpoint. */
export function Tokens(): ReactElement {
  const { data: status } = useQuery(hubQuery("GetStatus", {}));
  const [name, setName] = useState("");
  const create = useMutation({
    mutationFn: (name: string) => ask("CreateToken", { name }),
    onSuccess: () => setName(""),
    gcTime: 0,
  });
  const revoke = useMutation({ mutationFn: (name: string) => ask("RevokeToken", { name }) });
  const problem = create.error ?? revoke.error;
  return (
    <div className="stack">
      {status?.tokens.map((token) => (
        <div key={token} className="stack">
          <div className="row">
            <KeyRound />
            <span className="grow">
              <Text>{token}</Text>
            </span>
            <button
              aria-label={t("Revoke {name}", { name: token })}
              onClick={() => revoke.mutate(token)}
            >
              {t("Revoke")}
            </button>
          </div>
          {create.data && create.variables === token && (
            <Snippet
              label={t(
                "Send this as the Authorization header. It is shown only once, and reaches every server.",
              )}
              text={`Bearer ${create.data}`}
            />
          )}
        </div>
      ))}
      <form
        className="row"
        onSubmit={(event) => {
          event.preventDefault();
          create.mutate(name.trim());
        }}
      >
        <input
          className="field grow"
          aria-label={t("Name of the token")}
          placeholder={t("The program that will use it, such as dify")}
          required
          value={name}
          onChange={({ target }) => setName(target.value)}
        />
        <button>{t("Make a token")}</button>
      </form>
      {problem && <Problem error={problem} />}
    </div>
  );
}
