//! Going over the log: its figures, and marks on calls.

use api::requests::{GetOverview, MarkCall};
use api::{CallId, Figures, Overview, Result};
use serde_json::json;

use crate::cli::MarkAs;
use crate::output::{Output, table};
use crate::remote::Remote;

pub async fn overview(hub: &Remote, output: Output, query: String) -> Result<()> {
    output.show(&hub.ask(GetOverview { query }).await?, |overview| {
        let Overview { total, servers, tools, clients } = overview;
        if total.calls == 0 {
            return "No calls match.".into();
        }
        let mut rows = Vec::new();
        for (title, figures) in [("SERVER", servers), ("TOOL", tools), ("CLIENT", clients)] {
            rows.push([title, "CALLS", "FAILED", "MEDIAN", "P95", "RETURNED"].map(String::from));
            rows.extend(figures.iter().map(row).chain([Default::default()]));
        }
        rows.push(row(&Figures { name: "All".into(), ..total.clone() }));
        table(&rows)
    });
    Ok(())
}

fn row(figures: &Figures) -> [String; 6] {
    let Figures { name, server, calls, failures, .. } = figures;
    let time = |ms: Option<f64>| ms.map(|ms| format!("{ms:.1} ms")).unwrap_or_default();
    [
        server.as_ref().map_or(name.clone(), |server| format!("{server}: {name}")),
        calls.to_string(),
        format!("{:.1}%", 100.0 * *failures as f64 / *calls as f64),
        time(figures.median_ms),
        time(figures.p95_ms),
        match figures.reply_bytes as f64 {
            bytes @ ..1e6 => format!("{:.1} KB", bytes / 1e3),
            bytes => format!("{:.1} MB", bytes / 1e6),
        },
    ]
}

pub async fn mark(
    hub: &Remote,
    output: Output,
    id: CallId,
    state: MarkAs,
    note: Option<String>,
) -> Result<()> {
    let flagged = (state != MarkAs::None).then_some(state == MarkAs::Flagged);
    hub.ask(MarkCall { id, flagged, note }).await?;
    output.show(&json!({ "id": id, "flagged": flagged }), |_| match state {
        MarkAs::Reviewed => format!("Call {id} is marked as reviewed."),
        MarkAs::Flagged => format!("Call {id} is flagged."),
        MarkAs::None => format!("Call {id} has no mark."),
    });
    Ok(())
}
