//! A server's tools as they were first seen or accepted, and how they have changed since.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use api::{ToolChange, ToolChangeKind};
use redact::Masker;
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Tool;

/// A server may define a tool differently for each client, so several versions can be accepted.
const MOST_VERSIONS: usize = 8;
/// Tools that are new past this many are never accepted, and not shown.
const MOST_TOOLS: usize = 20_000;

#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    /// Until a whole list has been seen, a new name is no change.
    is_whole: bool,
    tools: BTreeMap<String, History>,
    #[serde(skip)]
    is_unsaved: bool,
    /// How many tools have been new or changed in the list that is under way.
    #[serde(skip)]
    news: usize,
}

#[derive(Serialize, Deserialize)]
struct History {
    /// Their hashes, the latest last.
    accepted: Vec<String>,
    latest: Version,
    /// It stays until it is accepted, even if the server goes back.
    changed: Option<Version>,
}

/// The default stands for the tool's absence.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Version {
    hash: String,
    is_read_only: bool,
    /// JSON, masked.
    definition: String,
}

impl Memory {
    pub fn see(&mut self, tool: &Tool, masker: &Masker) {
        let version = || Version {
            hash: tool.hash.clone(),
            is_read_only: tool.is_read_only,
            definition: String::from_utf8_lossy(&masker.json(tool.definition.get().as_bytes()))
                .into(),
        };
        let mut is_news = false;
        if !self.tools.contains_key(&tool.name) && self.tools.len() < MOST_TOOLS {
            let latest = if self.is_whole { Version::default() } else { version() };
            let history = History { accepted: vec![latest.hash.clone()], latest, changed: None };
            self.tools.insert(tool.name.clone(), history);
            is_news = true;
        }
        if let Some(history) = self.tools.get_mut(&tool.name)
            && !history.accepted.contains(&tool.hash)
            && history.changed.as_ref().is_none_or(|it| it.hash != tool.hash)
        {
            (history.changed, is_news) = (Some(version()), true);
        }
        // Saving after each page of a list would take pages times tools.
        self.news += usize::from(is_news);
        self.is_unsaved |= is_news && self.news.is_power_of_two();
    }

    /// Whatever list was under way will bring no more.
    pub fn close_list(&mut self) {
        self.is_unsaved |= std::mem::take(&mut self.news) > 0;
    }

    /// A list has ended, and `has` tells which tools were in it.
    pub fn see_whole(&mut self, has: impl Fn(&str) -> bool) {
        self.is_unsaved |= !std::mem::replace(&mut self.is_whole, true);
        self.close_list();
        for (_, history) in self.tools.iter_mut().filter(|(name, _)| !has(name)) {
            if history.changed.is_none() && !history.accepted.contains(&String::new()) {
                (history.changed, self.is_unsaved) = (Some(Version::default()), true);
            }
        }
    }

    /// Not while any change to it awaits review, whichever connection saw that.
    pub fn is_accepted(&self, tool: &Tool) -> bool {
        self.tools
            .get(&tool.name)
            .is_some_and(|it| it.changed.is_none() && it.accepted.contains(&tool.hash))
    }

    /// Accepts the changes with these ids, and gives their tools.
    pub fn accept(&mut self, ids: &[String]) -> Vec<String> {
        let mut accepted = Vec::new();
        for (name, history) in &mut self.tools {
            if let Some(version) = history.changed.take_if(|it| ids.contains(&it.id(name))) {
                history.accepted.push(version.hash.clone());
                history.accepted.drain(..history.accepted.len().saturating_sub(MOST_VERSIONS));
                history.latest = version;
                accepted.push(name.clone());
            }
        }
        self.is_unsaved |= !accepted.is_empty();
        accepted
    }

    /// Whether it has changed since this was last asked.
    pub fn take_unsaved(&mut self) -> bool {
        std::mem::take(&mut self.is_unsaved)
    }

    pub fn count_changes(&self) -> usize {
        self.tools.values().filter(|history| history.changed.is_some()).count()
    }

    pub fn changes(&self) -> Vec<ToolChange> {
        let describe = |(name, history): (&String, &History)| {
            let (before, after) = (&history.latest, history.changed.as_ref()?);
            let kind = match (&*before.hash, &*after.hash) {
                ("", _) => ToolChangeKind::Added,
                (_, "") => ToolChangeKind::Removed,
                _ => ToolChangeKind::Changed,
            };
            let [old, new] = [before, after].map(Version::lines);
            let mut differ = similar::TextDiff::configure();
            let diff = differ.timeout(std::time::Duration::from_secs(1)).diff_lines(&old, &new);
            let diff =
                diff.iter_all_changes().map(|it| format!("{}{}", it.tag(), it.value().trim_end()));
            Some(ToolChange { tool: visible(name), kind, diff: diff.collect(), id: after.id(name) })
        };
        self.tools.iter().filter_map(describe).collect()
    }

    /// Each tool's name, its description, and whether it counts as read-only.
    pub fn tools(&self) -> impl Iterator<Item = (&str, String, bool)> {
        self.tools.iter().filter_map(|(name, history)| {
            let version = history.changed.as_ref().unwrap_or(&history.latest);
            let definition: Value = serde_json::from_str(&version.definition).ok()?;
            let description = definition["description"].as_str().unwrap_or_default().into();
            Some((&**name, description, version.is_read_only && history.changed.is_none()))
        })
    }
}

impl Version {
    fn id(&self, tool: &str) -> String {
        format!("{}:{tool}", self.hash)
    }

    fn lines(&self) -> String {
        let pretty = serde_json::from_str(&self.definition).map(|mut value: Value| {
            value.sort_all_objects();
            format!("{value:#}")
        });
        let text = pretty.unwrap_or_else(|_| self.definition.clone());
        text.lines().map(|line| visible(line) + "\n").collect()
    }
}

/// Spells out what a reader would not see but a model would.
fn visible(text: &str) -> String {
    static INVISIBLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u{2800}--[ ]]")
            .expect("it is fixed")
    });
    let spell = |found: &regex::Captures| {
        format!("<U+{:04X}>", found[0].chars().map(u32::from).sum::<u32>())
    };
    INVISIBLE.replace_all(text, spell).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list(memory: &mut Memory, definitions: &[&str]) -> Vec<bool> {
        let tools: Vec<_> = definitions
            .iter()
            .map(|it| Tool::read(serde_json::from_str(it).unwrap()).unwrap())
            .collect();
        tools.iter().for_each(|tool| memory.see(tool, &Masker::default()));
        memory.see_whole(|name| tools.iter().any(|tool| tool.name == name));
        tools.iter().map(|tool| memory.is_accepted(tool)).collect()
    }

    #[test]
    fn a_long_list_is_saved_only_as_its_news_doubles_and_when_it_ends() {
        let (mut memory, masker) = (Memory::default(), Masker::default());
        for edition in ["first", "changed"] {
            let is_saved = |number: &u32| {
                let definition = format!(r#"{{"name":"{number}","description":"{edition}"}}"#);
                memory
                    .see(&Tool::read(serde_json::from_str(&definition).unwrap()).unwrap(), &masker);
                memory.take_unsaved()
            };
            assert_eq!(Vec::from_iter((1..=20).filter(is_saved)), [1, 2, 4, 8, 16]);
            memory.see_whole(|_| true);
            assert!(memory.take_unsaved());
        }
    }

    #[test]
    fn a_change_is_flagged_until_that_very_change_is_accepted() {
        let (a, b, c) = (r#"{"name":"a","description":"x"}"#, r#"{"name":"b"}"#, r#"{"name":"c"}"#);
        let (sly, slier) =
            (r#"{"name":"a","description":"x\u200b\udb40\udc41"}"#, r#"{"name":"a"}"#);
        let mut memory = Memory::default();
        assert_eq!(list(&mut memory, &[a, b]), [true, true]);
        list(&mut memory, &[r#"{ "description": "\u0078", "name": "a" }"#, b]);
        assert_eq!(memory.count_changes(), 0);

        assert_eq!(list(&mut memory, &[sly, c]), [false, false]);
        list(&mut memory, &[a, b]);
        let changes = memory.changes();
        let kinds: Vec<_> = changes.iter().map(|change| change.kind).collect();
        assert_eq!(
            kinds,
            [ToolChangeKind::Changed, ToolChangeKind::Removed, ToolChangeKind::Added]
        );
        assert_eq!(
            changes[0].diff[1..3],
            [r#"-  "description": "x","#, r#"+  "description": "x<U+200B><U+E0041>","#]
        );

        list(&mut memory, &[slier]);
        assert_eq!(
            memory.accept(&changes.into_iter().map(|it| it.id).collect::<Vec<_>>()),
            ["b", "c"]
        );
        assert_eq!(list(&mut memory, &[slier, b, c]), [false, true, true]);
    }
}
