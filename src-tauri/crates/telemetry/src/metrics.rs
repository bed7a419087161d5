//! Prometheus metrics of the tool calls that have ended since the hub started.

use std::collections::HashSet;

use api::Outcome;
use audit::Series;
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::{Registry, Unit};

/// A model can make up any number of names.
const MOST_TOOLS: usize = 500;
/// Tools that have never worked get only this many of those places.
const MOST_UNPROVEN: usize = 100;
const OTHER: &str = "(other)";
const SECONDS: [f64; 12] = [0.005, 0.02, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 15.0, 60.0, 300.0];

type Labels = [(&'static str, String); 2];

pub struct Metrics {
    registry: Registry,
    calls: Family<Labels, Counter>,
    failures: Family<Labels, Counter>,
    durations: Family<Labels, Histogram>,
    /// The tools that have labels, and how many got them by a failure.
    named: Mutex<(HashSet<Labels>, usize)>,
}

impl Default for Metrics {
    fn default() -> Self {
        let (calls, failures) = (Family::default(), Family::default());
        let durations = Family::new_with_constructor((|| Histogram::new(SECONDS)) as fn() -> _);
        let mut registry = Registry::with_prefix("mcp_tray_tool");
        registry.register("calls", "Tool calls that have ended", calls.clone());
        registry.register("failures", "Those that failed", failures.clone());
        registry.register_with_unit("duration", "Their time", Unit::Seconds, durations.clone());
        Self { registry, calls, failures, durations, named: Mutex::default() }
    }
}

impl Metrics {
    pub fn count(&self, series: &Series, duration_ms: Option<f64>) {
        let Some(tool) = &series.tool else { return };
        let labels = self.labels(&series.server, tool, series.outcome);
        self.calls.get_or_create(&labels).inc();
        self.failures.get_or_create(&labels).inc_by(series.outcome.is_failure().into());
        duration_ms.inspect(|ms| self.durations.get_or_create(&labels).observe(ms / 1000.0));
    }

    /// In the OpenMetrics text format.
    pub fn text(&self) -> String {
        let mut text = String::new();
        let _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }

    fn labels(&self, server: &str, tool: &str, outcome: Outcome) -> Labels {
        let labels = |server: &str, tool: &str| [("server", server.into()), ("tool", tool.into())];
        let (own, (named, unproven)) = (labels(server, tool), &mut *self.named.lock());
        if !named.contains(&own) {
            if named.len() == MOST_TOOLS || (outcome.is_failure() && *unproven == MOST_UNPROVEN) {
                return labels(OTHER, OTHER);
            }
            *unproven += usize::from(outcome.is_failure());
            named.insert(own.clone());
        }
        own
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn made_up_names_neither_grow_the_labels_nor_crowd_out_real_tools() {
        let metrics = Metrics::default();
        for outcome in [Outcome::Error, Outcome::Ok] {
            for number in 0..1000 {
                let (server, client, method) = Default::default();
                let tool = Some(format!("{outcome}-{number}"));
                metrics.count(
                    &Series { server, tool, client, method, protocol: false, outcome },
                    None,
                );
            }
        }
        let text = metrics.text();
        assert_eq!(text.matches("calls_total{").count(), MOST_TOOLS + 1);
        assert!(text.contains("\"ok-0\"") && text.contains("tool=\"(other)\"} 1500"), "{text}");
    }
}
