use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use api::{EntryAction, EntryChange, Home, MINI_CC, Result};
use config::{SecretId, Server, check_server_name, secret_placeholder};

use crate::document::{BOM, Document};
use crate::editor::{self, Editor};
use crate::entry::{Entry, Route, bare_server, describe};
use crate::record::{Reversal, TokenLiteral};
use crate::render::{Field, New};
use crate::sections::{Section, add_entry, check_written};
use crate::{Record, Setting};

const EXPANDED: &str =
    "Its command and variables stay in this file, as the client fills in parts of them.";
const TOKEN_STAYS: &str = "Its token stays in this file, as no keyring could be used.";
const EDITED: &str = "What its entry now holds is taken in: tokens, variables and arguments.";
pub const UNKNOWN_SERVER: &str = "No saved server has its name.";

/// What an install would do. Nothing has been written.
pub struct Install {
    pub entries: Vec<EntryChange>,
    /// The file's new text, if it changes.
    pub text: Option<String>,
    /// The servers that entries of this file lead to.
    pub routed: BTreeSet<String>,
    pub imports: Vec<Import>,
    /// The routed entries that can be launched as the client would.
    pub launchers: Vec<Launcher>,
    pub record: Record,
    pub warnings: Vec<String>,
}

/// A server to save, and its tokens for the keyring.
pub struct Import {
    pub name: String,
    pub server: Server,
    pub tokens: Vec<(SecretId, String)>,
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
    let document = Document::parse(text, setting.file)?;
    let sections = Section::all(&document, setting.client)?;
    let items = sections
        .iter()
        .flat_map(|section| section.node.items().iter().map(move |it| (section, it)));
    let entries = items
        .map(|(section, item)| {
            Ok((section.label_of(item), Entry::read(section, item, &document, setting.client)?))
        })
        .collect::<Result<Vec<_>>>()?;

    let routes = entries.iter().filter_map(|(_, entry)| entry.as_ref().ok()?.route());
    let mut planner = Planner {
        setting,
        keyring,
        text,
        editor: Editor::new(&document),
        tokens: Vec::new(),
        plan: Install {
            entries: Vec::new(),
            routed: routes.map(|route| route.server).collect(),
            text: None,
            imports: Vec::new(),
            launchers: Vec::new(),
            record: setting.record.clone(),
            warnings: Vec::new(),
        },
    };
    let was_routed = !planner.plan.routed.is_empty();
    let taken_back =
        setting.share.filter(|it| !it.has && setting.record.given.contains(&it.server));
    let mut removed = Vec::new();
    for (key, entry) in &entries {
        match entry {
            Ok(entry) => match entry.route() {
                Some(route) if taken_back.is_some_and(|it| it.server == route.server) => {
                    removed.push(entry.start);
                    planner.plan.record.given.remove(&route.server);
                    planner.plan.entries.push(describe(key, EntryAction::Remove, None, None));
                }
                Some(route) => planner.review(entry, &route),
                None => planner.wrap(entry),
            },
            Err(reason) => {
                planner.plan.entries.push(describe(key, EntryAction::Skip, None, Some(reason)))
            }
        }
    }
    let given = setting.share.filter(|it| it.has).map(|it| &*it.server);
    // Last, since what an entry gains at its end must come before a new entry there.
    match [MINI_CC].into_iter().chain(given).find(|it| !planner.plan.routed.contains(*it)) {
        Some(server) => {
            planner.add(server, &document, &Vec::from_iter(entries.iter().map(|(label, _)| label)))
        }
        None => sections.iter().for_each(|it| {
            planner.editor.change(it.node, |item| removed.contains(&item.start()), &[])
        }),
    }

    let Planner { editor, mut tokens, mut plan, .. } = planner;
    let splices = editor.finish();
    let written = editor::apply(text, &splices);
    if original != Some(&written) {
        // A file that the client cannot read would cost the user every server.
        let added = plan.entries.iter().filter(|it| it.action == EntryAction::Add).count();
        check_written(&written, setting, entries.len() + added - removed.len())?;
        tokens.sort_by_key(|(range, _)| range.start);
        plan.record.push(
            text,
            was_routed,
            Reversal::of(original, text, &splices, &written, tokens),
        );
        plan.text = Some(written);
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

    fn add(&mut self, server: &str, document: &Document, taken: &[&String]) {
        let key = first_free(server, "mcp-tray", |key| !taken.contains(&key));
        let (route, env, shape) =
            (Route::to(server), self.data_folder_variable(), &self.setting.client.shape);
        let (command, program) = (shape.command.to_owned(), self.setting.program.to_owned());
        let mut fields: Vec<Field> = match shape.args {
            Some(args) => {
                vec![(command, New::Text(program)), (args.into(), New::texts(&route.args()))]
            }
            None => vec![(command, New::texts(&[vec![program], route.args()].concat()))],
        };
        let variables = env.iter().map(|(name, value)| (name.clone(), New::Text(value.clone())));
        fields.extend(
            (!env.is_empty()).then(|| (shape.env.into(), New::Object(variables.collect()))),
        );
        add_entry(&mut self.editor, document, shape, &key, fields);
        self.plan.record.given.extend((server != MINI_CC).then(|| server.into()));
        self.plan.launchers.insert(0, Launcher { key: key.clone(), args: route.args(), env });
        self.plan
            .entries
            .insert(0, describe(&key, EntryAction::Add, self.setting.servers.get(server), None));
    }

    /// Looks at an entry that is routed already.
    fn review(&mut self, entry: &Entry, route: &Route) {
        let saved = self.setting.servers.get(&route.server);
        let meant = route.meant(saved);
        if meant.is_none() && route.server != MINI_CC {
            return self.plan.entries.push(describe(
                &entry.label,
                EntryAction::Skip,
                None,
                Some(UNKNOWN_SERVER),
            ));
        }
        let in_entry = [&route.inline[..], &route.extra].concat();
        let holds_token = !Server::extract("", &in_entry, entry.env_values()).1.is_empty();
        // The saved value wins at launch, so an edit to the entry would do nothing.
        let is_overruled = |(name, _): &(&str, _)| {
            meant.as_ref().is_some_and(|server| {
                server.env.contains_key(*name) || server.secrets.iter().any(|key| key == name)
            })
        };
        let is_edited =
            holds_token || !route.extra.is_empty() || entry.env.iter().any(is_overruled);
        let may_take_in = !entry.has_placeholder && (self.keyring || !holds_token);
        let note =
            (!may_take_in).then_some(if entry.has_placeholder { EXPANDED } else { TOKEN_STAYS });
        match meant {
            Some(server) if is_edited && may_take_in => {
                let name = if route.inline.is_empty() {
                    route.server.clone()
                } else {
                    self.name_for(entry.key, Some(&route.server), &server)
                };
                self.take_in(entry, &name, server, EntryAction::Mend);
            }
            server => {
                // As after a renamed home folder, or with a file synced from another machine.
                let is_stale = entry.command.value != self.setting.program;
                if is_stale {
                    self.editor.set_text(entry.command.node, self.setting.program);
                }
                let action = if is_stale { EntryAction::Mend } else { EntryAction::Keep };
                self.plan.entries.push(describe(&entry.label, action, server.as_ref(), note));
                self.will_launch(entry, entry.arg_values(), entry.env_values().collect());
            }
        }
    }

    fn wrap(&mut self, entry: &Entry) {
        let line: Vec<String> =
            std::iter::once(entry.command.value.to_string()).chain(entry.arg_values()).collect();
        let server = bare_server(&line).expect("it holds the command");
        let (extracted, _) = Server::extract(&server.command, &server.args, entry.env_values());
        let name = self.name_for(entry.key, None, &extracted);
        self.plan.routed.insert(name.clone());
        if !entry.has_placeholder && (self.keyring || extracted.args == server.args) {
            return self.take_in(entry, &name, server, EntryAction::Wrap);
        }
        // A token or placeholder in its arguments has to stay, and so the whole command does.
        self.reroute(entry, &Route { inline: line, ..Route::to(&name) }, &[]);
        self.plan.entries.push(describe(
            &entry.label,
            EntryAction::Wrap,
            Some(&server),
            Some(if entry.has_placeholder { EXPANDED } else { TOKEN_STAYS }),
        ));
    }

    /// Saves `server` with the entry's variables, and leaves the entry only its route.
    fn take_in(&mut self, entry: &Entry, name: &str, mut server: Server, action: EntryAction) {
        let variables = entry
            .env_values()
            .filter(|(name, _)| action == EntryAction::Wrap || name != Home::VARIABLE);
        let (replacing, others): (Vec<_>, Vec<_>) =
            variables.partition(|(name, _)| server.secrets.contains(name));
        let (extracted, mut tokens) = Server::extract(&server.command, &server.args, others);
        tokens.extend(replacing);
        let note = if self.keyring || tokens.is_empty() {
            (action == EntryAction::Mend).then_some(EDITED)
        } else {
            Some(TOKEN_STAYS)
        };
        tokens.retain(|_, _| self.keyring);

        let moved: Vec<&str> =
            extracted.env.keys().chain(tokens.keys()).map(String::as_str).collect();
        self.reroute(entry, &Route::to(name), &moved);
        server.args = extracted.args;
        server.env.extend(extracted.env);
        server.env.retain(|name, _| !tokens.contains_key(name));
        server.secrets.retain(|key| !tokens.contains_key(key));
        server.secrets.extend(tokens.keys().cloned());
        self.plan.entries.push(describe(&entry.label, action, Some(&server), note));
        self.import(entry, name, server, tokens);
    }

    fn reroute(&mut self, entry: &Entry, route: &Route, moved: &[&str]) {
        let added = self.data_folder_variable();
        entry.rewrite(&mut self.editor, self.setting.program, &route.args(), moved, &added);
        let env = entry.env_values().filter(|(name, _)| !moved.contains(&name.as_str()));
        self.will_launch(entry, route.args(), env.chain(added).collect());
    }

    fn will_launch(&mut self, entry: &Entry, args: Vec<String>, env: Vec<(String, String)>) {
        self.plan.launchers.extend(entry.can_be_checked.then(|| Launcher {
            key: entry.key.into(),
            args,
            env,
        }));
    }

    fn import(
        &mut self,
        entry: &Entry,
        name: &str,
        server: Server,
        tokens: BTreeMap<String, String>,
    ) {
        for key in tokens.keys() {
            let placeholder = secret_placeholder(key);
            // Whatever stands before them, the entry's arguments end with the server's.
            let mut args = entry.args.iter().rev().zip(server.args.iter().rev());
            let in_env = entry
                .env
                .iter()
                .find(|(name, _)| name == key)
                .map(|(_, literal)| (literal, &placeholder));
            let in_args = args.find(|(literal, saved)| {
                saved.contains(&placeholder) && literal.value.contains(&tokens[key])
            });
            if let Some((literal, template)) = in_args.or(in_env) {
                let (id, range) = (SecretId::new(name, key), literal.node.span.clone());
                let token = TokenLiteral::new(
                    id,
                    template.clone(),
                    &self.text[range.clone()],
                    literal.value,
                );
                self.tokens.push((range, token));
            }
        }
        let tokens =
            tokens.into_iter().map(|(key, value)| (SecretId::new(name, &key), value)).collect();
        // A server that the user added stays theirs.
        if self.plan.record.servers.contains_key(name) || !self.setting.servers.contains_key(name) {
            self.plan.record.servers.insert(name.to_owned(), server.clone());
        }
        self.plan.imports.push(Import { name: name.to_owned(), server, tokens });
    }

    /// The entry's key, unless another server has that name. `own` is where it leads now.
    fn name_for(&self, key: &str, own: Option<&str>, server: &Server) -> String {
        let base = if key == MINI_CC || check_server_name(key).is_ok() { key } else { "server" };
        let base = &base[..base.floor_char_boundary(100)];
        first_free(base, self.setting.client.id, |name| {
            // An earlier install's own server is replaced if the client has put its entry back.
            let is_ours =
                |saved| saved == server || self.setting.record.servers.get(name) == Some(saved);
            let is_free = |saved| self.setting.record.servers.contains_key(name) && is_ours(saved);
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
