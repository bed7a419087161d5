//! Planning an install.

mod local;
mod remote;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use api::{EntryAction, EntryChange, Home, MINI_CC, Result, Share};
use config::{SecretId, Server, check_server_name};
pub use remote::Reach;

use crate::document::{BOM, Document};
use crate::editor::{self, Editor};
use crate::entry::{Entry, Literal, Reading, Route, describe};
use crate::record::{Reversal, TokenLiteral};
use crate::render::{Field, New};
use crate::sections::{Place, Section, add_entry, check_written, uneditable};
use crate::{Record, Setting};

const MACOS_ASKS_AGAIN: &str = "macOS will ask again before a server uses Documents or controls another app, this time in the name of MCP Tray.";
pub const UNKNOWN_SERVER: &str = "No saved server has its name.";

#[derive(Clone, Copy)]
pub enum Only<'a> {
    Share(&'a Share),
    Rename { from: &'a str, to: &'a str },
}

/// What an install would do. Nothing has been written.
#[derive(Default)]
pub struct Install {
    pub entries: Vec<EntryChange>,
    /// The file's new text, if it changes.
    pub text: Option<String>,
    /// The servers that entries of this file lead to already.
    pub found: BTreeSet<String>,
    /// Those, and the names that its other entries would have.
    pub routed: BTreeSet<String>,
    /// The remote servers that it would route, if they answer.
    pub remotes: Vec<Import>,
    pub imports: Vec<Import>,
    /// The routed entries that can be launched as the client would.
    pub launchers: Vec<Launcher>,
    pub record: Record,
    pub warnings: Vec<String>,
}

/// A server to save, and its tokens for the keyring.
#[derive(Clone, PartialEq)]
pub struct Import {
    pub name: String,
    pub server: Server,
    pub tokens: Vec<(SecretId, String)>,
}

impl Import {
    fn new(name: &str, server: Server, tokens: BTreeMap<String, String>) -> Self {
        let tokens = tokens.into_iter().map(|(key, value)| (SecretId::new(name, &key), value));
        Self { name: name.into(), server, tokens: tokens.collect() }
    }
}

/// What an entry passes to the program.
pub struct Launcher {
    pub key: String,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
}

/// `original` is `None` if the file is missing. Without `keyring`, tokens stay where they are.
pub fn plan_install(original: Option<&str>, setting: &Setting, keyring: bool) -> Result<Install> {
    let text = original.map_or("", |text| text.strip_prefix(BOM).unwrap_or(text));
    let document = Document::of_client(text, setting)?;
    let sections = Section::all(&document, setting.client)?;
    let entries = (sections.iter().flat_map(Section::places))
        .map(|place| Ok((Entry::read(&place, &document, setting.client)?, place)))
        .collect::<Result<Vec<_>>>()?;
    let routed = Vec::from_iter(entries.iter().filter_map(|(reading, place)| match reading {
        Reading::Local(entry) => Some((entry.route()?.server, entry, place)),
        _ => None,
    }));
    let leading_to = |name: &str| Vec::from_iter(routed.iter().filter(|(to, ..)| to == name));
    let found: BTreeSet<_> = routed.iter().map(|(server, ..)| server.clone()).collect();
    let was_routed = !found.is_empty();
    let plan = Install {
        routed: found.clone(),
        found,
        record: setting.record.clone(),
        ..Install::default()
    };
    let editor = Editor::new(&document);
    let mut planner = Planner { setting, keyring, text, editor, tokens: Vec::new(), plan };

    let wanted = match setting.only {
        None => {
            planner.plan.record.unreached.clear();
            entries.iter().for_each(|(reading, place)| planner.look_at(reading, place));
            Some(MINI_CC)
        }
        Some(Only::Share(Share { server, has: true })) => Some(&**server),
        Some(Only::Share(Share { server, has: false })) => {
            let mut gone = Vec::new();
            if planner.plan.record.given.remove(server) {
                for (.., place) in leading_to(server) {
                    gone.push(place.item.start());
                    planner.plan.entries.push(describe(
                        &place.label,
                        EntryAction::Remove,
                        None,
                        None,
                    ));
                }
            }
            for section in &sections {
                planner.editor.change(section.node, |item| gone.contains(&item.start()), &[]);
            }
            None
        }
        Some(Only::Rename { from, to }) => {
            // The key stays, since the client's saved permissions go by it.
            for (_, entry, _) in leading_to(from) {
                planner.editor.set_text(entry.args[1].node, to);
            }
            planner.plan.record.rename(from, to);
            None
        }
    };
    // Last, since what an entry gains at its end must come before a new entry there.
    if let Some(server) = wanted.filter(|it| !planner.plan.routed.contains(*it)) {
        planner.add(server, &document, &Vec::from_iter(entries.iter().map(|(_, it)| &it.label)));
    }

    let Planner { editor, mut tokens, mut plan, .. } = planner;
    let splices = editor.finish().ok_or_else(|| uneditable(setting))?;
    let written = editor::apply(text, &splices);
    if original != Some(&written) && (setting.only.is_none() || !splices.is_empty()) {
        // Uninstall must be able to read it.
        crate::document::check_size(setting.file, written.len() as u64)?;
        // A file that the client cannot read would cost the user every server.
        let [added, removed] = [EntryAction::Add, EntryAction::Remove]
            .map(|action| plan.entries.iter().filter(|it| it.action == action).count());
        check_written(&written, setting, entries.len() + added - removed)?;
        tokens.sort_by_key(|(range, _)| range.start);
        plan.record.push(
            text,
            was_routed,
            Reversal::of(original, text, &splices, &written, tokens),
        );
        plan.text = Some(written);
    }
    if cfg!(target_os = "macos") && plan.entries.iter().any(|it| it.action == EntryAction::Wrap) {
        plan.warnings.push(MACOS_ASKS_AGAIN.into());
    }
    if !setting.client.allows_comments && !document.is_strict_json() {
        plan.warnings.push(format!(
            "The file has comments or trailing commas. They are kept, but {} may read plain JSON only.",
            setting.client.name
        ));
    }
    Ok(plan)
}

struct Planner<'a> {
    setting: &'a Setting<'a>,
    keyring: bool,
    text: &'a str,
    editor: Editor<'a>,
    tokens: Vec<(Range<usize>, TokenLiteral)>,
    plan: Install,
}

impl Planner<'_> {
    fn data_folder_variable(&self) -> Vec<(String, String)> {
        self.setting
            .data_folder
            .map(|folder| (Home::VARIABLE.into(), folder.into()))
            .into_iter()
            .collect()
    }

    fn look_at(&mut self, reading: &Reading, place: &Place) {
        match reading {
            Reading::Local(entry) if let Some(route) = entry.route() => self.review(entry, &route),
            Reading::Local(entry) => self.wrap(entry),
            Reading::Remote(entry) => self.wrap_remote(place, entry),
            Reading::Left(reason) => self.skip(place, reason),
        }
    }

    fn skip(&mut self, place: &Place, reason: &str) {
        self.plan.entries.push(describe(&place.label, EntryAction::Skip, None, Some(reason)));
    }

    /// What makes an entry launch `route`.
    fn launch_fields(&self, route: &Route) -> Vec<Field> {
        let shape = &self.setting.client.shape;
        let (command, program) = (shape.command.to_owned(), self.setting.program.to_owned());
        let mut fields: Vec<Field> = match shape.args {
            Some(args) => {
                vec![(command, New::Text(program)), (args.into(), New::texts(&route.args()))]
            }
            None => vec![(command, New::texts(&[vec![program], route.args()].concat()))],
        };
        for (name, value) in self.data_folder_variable() {
            fields.push((shape.env.into(), New::Object(vec![(name, New::Text(value))])));
        }
        fields
    }

    /// Keeps a token that leaves the file out of the way back.
    fn note_token(&mut self, id: &SecretId, literal: &Literal, template: String) {
        let range = literal.node.span.clone();
        let token =
            TokenLiteral::new(id.clone(), template, &self.text[range.clone()], literal.value);
        self.tokens.push((range, token));
    }

    fn save(&mut self, import: Import) {
        let (name, imported) = (&import.name, &mut self.plan.record.servers);
        // A server that the user added stays theirs.
        if imported.contains_key(name) || !self.setting.servers.contains_key(name) {
            imported.insert(name.clone(), import.server.clone());
        }
        self.plan.imports.push(import);
    }

    fn add(&mut self, server: &str, document: &Document, taken: &[&String]) {
        let key = first_free(server, "mcp-tray", |key| !taken.contains(&key));
        let (route, env) = (Route::to(server), self.data_folder_variable());
        let fields = self.launch_fields(&route);
        add_entry(&mut self.editor, document, &self.setting.client.shape, &key, fields);
        // One of its own that it had lost is given back by uninstall, as before.
        if server != MINI_CC && !self.plan.record.knows(server) {
            self.plan.record.given.insert(server.into());
        }
        self.plan.launchers.insert(0, Launcher { key: key.clone(), args: route.args(), env });
        self.plan
            .entries
            .insert(0, describe(&key, EntryAction::Add, self.setting.servers.get(server), None));
    }

    /// The entry's key, unless another server has that name. `own` is where it leads now.
    fn name_for(&self, key: &str, own: Option<&str>, server: &Server) -> String {
        let base = if key == MINI_CC || check_server_name(key).is_ok() { key } else { "server" };
        let base = &base[..base.floor_char_boundary(100)];
        // Its guard rails have followed it to its new name.
        let (record, suffix) = (self.setting.record, self.setting.client.id);
        let was_it = |first: &str| first == base || first == format!("{base}-{suffix}");
        let renamed =
            record.first_names.iter().find(|(_, first)| was_it(first)).map(|(now, _)| now);
        first_free(renamed.map_or(base, String::as_str), suffix, |name| {
            // An earlier install's own server is replaced if the client has put its entry back.
            let is_ours =
                |saved: Server| saved == *server || record.servers.get(name) == Some(&saved);
            let is_free =
                |saved: &Server| record.servers.contains_key(name) && is_ours(saved.signed_out());
            name != MINI_CC
                && (own == Some(name) || !self.plan.routed.contains(name))
                && self.setting.servers.get(name).is_none_or(is_free)
        })
    }
}

/// `base`, or else `base-suffix`, `base-suffix-2` and so on.
fn first_free(base: &str, suffix: &str, is_free: impl Fn(&String) -> bool) -> String {
    let numbered = (2u32..).map(|number| format!("{base}-{suffix}-{number}"));
    let mut names = [base.to_owned(), format!("{base}-{suffix}")].into_iter().chain(numbered);
    names.find(is_free).expect("only so many names are taken")
}
