//! What the log says about a change to config.toml: names, and never values.

use std::collections::{BTreeMap, BTreeSet};

use config::{Config, Http, Server};

pub fn between(before: &Config, after: &Config) -> Vec<String> {
    let mut changes = Vec::new();
    // Secrets are noted where they are set, since a new value leaves the file as it was.
    let settings = |server: &Server| Server { secrets: Vec::new(), ..server.clone() };
    for (name, verb) in differences(&before.servers, &after.servers, settings) {
        changes.push(format!("{verb} the server {name}."));
    }
    for (name, verb) in differences(&before.http.tokens, &after.http.tokens, String::clone) {
        changes.push(format!("{verb} the HTTP token {name}."));
    }
    for name in before.stopped.symmetric_difference(&after.stopped) {
        if after.stopped.contains(name) {
            changes.push(format!("Stopped the server {name}."));
        } else if after.servers.contains_key(name) || name == api::MINI_CC {
            changes.push(format!("Started the server {name}."));
        }
    }
    let endpoint = |http: &Http| Http { tokens: BTreeMap::new(), ..http.clone() };
    let sections = [
        ("mini-cc", before.mini_cc != after.mini_cc),
        ("http", endpoint(&before.http) != endpoint(&after.http)),
        ("network", before.network != after.network),
        ("log", before.log != after.log),
        ("otlp", before.otlp != after.otlp),
    ];
    let changed = sections.into_iter().filter(|(_, has_changed)| *has_changed);
    changes.extend(changed.map(|(name, _)| format!("Changed the {name} settings.")));
    changes
}

fn differences<'a, T: PartialEq>(
    before: &'a BTreeMap<String, T>,
    after: &'a BTreeMap<String, T>,
    essence: impl Fn(&T) -> T,
) -> impl Iterator<Item = (&'a String, &'static str)> {
    let names: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    names.into_iter().filter_map(move |name| match (before.get(name), after.get(name)) {
        (Some(old), Some(new)) => (essence(old) != essence(new)).then_some((name, "Changed")),
        (None, _) => Some((name, "Added")),
        (_, None) => Some((name, "Removed")),
    })
}
