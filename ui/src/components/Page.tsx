import type { ReactElement, ReactNode } from "react";

interface Props {
  title: string;
  about: string;
  className?: string;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, about, className = "", actions, children }: Props): ReactElement {
  return (
    <div className={`page ${className}`}>
      <div className="stack">
        <header className="row">
          <div className="grow">
            <h1>{title}</h1>
            <p className="muted">{about}</p>
          </div>
          {actions}
        </header>
        {children}
      </div>
    </div>
  );
}
