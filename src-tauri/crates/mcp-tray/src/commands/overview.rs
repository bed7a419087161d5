use api::requests::GetOverview;
use api::text::byte_size;
use api::{Figures, Overview, Result};

use crate::output::{Output, table};
use crate::remote::Remote;

pub async fn show(hub: &Remote, output: Output, query: String) -> Result<()> {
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
        byte_size(figures.reply_bytes as u64),
    ]
}
