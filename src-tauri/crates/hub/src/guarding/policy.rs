//! The settings that apply to one connection, ready for use.

use api::{Action, Guard, Rate};
use guard::{Glob, Rules};

use super::tools::Known;
use crate::state::Hub;

pub struct Policy {
    pub guard: Guard,
    pub rules: Rules,
    pub tool_rates: Vec<(Glob, String, Rate)>,
    pub token_rate: Option<Rate>,
    pub is_on: bool,
}

impl Policy {
    pub fn new(hub: &Hub, server: &str, token: Option<&str>) -> Self {
        let config = hub.config();
        let guard = config.guards.get(server).cloned().unwrap_or_default();
        let token_rate = token.and_then(|token| config.http.rate_limits.get(token).copied());
        let rates = guard.tool_rate_limits.iter();
        Self {
            is_on: guard != Guard { sandbox: guard.sandbox.clone(), ..Guard::default() }
                || token_rate.is_some(),
            rules: Rules::new(&guard),
            tool_rates: rates.map(|(glob, rate)| (Glob::new(glob), glob.clone(), *rate)).collect(),
            guard,
            token_rate,
        }
    }

    pub fn hides(&self, client: &str, known: &Known) -> bool {
        self.is_on
            && ((self.guard.hold_changed_tools && !known.is_accepted)
                || self.rules.action(client, &known.tool.name, known.is_read_only())
                    == Action::Deny)
    }
}
