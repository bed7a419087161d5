use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use api::{EntryAction, EntryChange, Home, MINI_CC, Result};
use config::{SecretId, Server, check_server_name, secret_placeholder};
use jsonc_parser::ast::Object;

use crate::document::{BOM, Document, span};
use crate::entry::{Entry, Route, bare_server, describe};
use crate::record::{Reversal, TokenLiteral};
use crate::splice::{self, Editor, Field, New};
use crate::{Record, Setting};

const TOKEN_STAYS: &str = "Its token stays in this file, as no keyring could be used.";
const TOKEN_STILL_THERE: &str =
    "A token is in its entry. Uninstall and install again to move it to the keyring.";

/// What an install would do. Nothing has been written.
pub struct Install {
    pub entries: Vec<EntryChange>,
    /// The file's new text, if it changes.
    pub text: Option<String>,
    pub imports: Vec<Import>,
    /// The routed entries that are not disabled.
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

/// An entry as the client will launch it.
pub struct Launcher {
    pub key: String,
    pub command: String,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
}

/// `original` is `None` if the file is missing. Without `keyring`, tokens stay where they are.
pub fn plan_install(original: Option<&str>, setting: &Setting, keyring: bool) -> Result<Install> {
    let text = original.map_or("", |text| text.strip_prefix(BOM).unwrap_or(text));
    let document = Document::parse(text, setting.file)?;
    let servers = document.servers(setting.client.servers_key)?;
    let entries = (servers.iter().flat_map(|servers| &servers.properties))
        .map(|property| Ok((property.name.as_str(), Entry::read(property, &document)?)))
        .collect::<Result<Vec<_>>>()?;

    let routes = entries.iter().filter_map(|(_, entry)| entry.as_ref().ok()?.route());
    let mut planner = Planner {
        setting,
        keyring,
        text,
        editor: Editor::new(&document),
        routed: routes.map(|route| route.server).collect(),
        tokens: Vec::new(),
        plan: Install {
            entries: Vec::new(),
            text: None,
            imports: Vec::new(),
            launchers: Vec::new(),
            record: setting.record.clone(),
            warnings: Vec::new(),
        },
    };
    if !planner.routed.contains(MINI_CC) {
        planner.add_mini_cc(&document, servers);
    }
    for (key, entry) in &entries {
        match entry {
            Ok(entry) => match entry.route() {
                Some(route) => planner.keep(entry, &route),
                None => planner.wrap(entry),
            },
            Err(reason) => {
                planner.plan.entries.push(describe(key, EntryAction::Skip, None, Some(reason)))
            }
        }
    }

    let Planner { editor, mut tokens, mut plan, .. } = planner;
    let splices = editor.finish();
    let written = splice::apply(text, &splices);
    if original != Some(&written) {
        // A file that the client cannot read would cost the user every server.
        Document::parse(&written, setting.file)?;
        tokens.sort_by_key(|(range, _)| range.start);
        plan.record.reversal = Some(Reversal::of(original, text, &splices, &written, tokens));
        plan.text = Some(written);
    }
    if !document.is_strict_json() {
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
    /// The servers that entries of this file lead to.
    routed: HashSet<String>,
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

    fn will_launch(&mut self, key: &str, command: &str, route: &Route, env: Vec<(String, String)>) {
        self.plan.launchers.push(Launcher {
            key: key.into(),
            command: command.into(),
            args: route.args(),
            env,
        });
    }

    fn add_mini_cc(&mut self, document: &Document, servers: Option<&Object>) {
        let is_free = |key: &String| servers.is_none_or(|servers| servers.get(key).is_none());
        let key = first_free(MINI_CC, "mcp-tray", is_free);
        let route = Route { server: MINI_CC.into(), inline: Vec::new() };
        let env = self.data_folder_variable();
        let mut fields: Vec<Field> = vec![
            ("command".into(), New::Text(self.setting.program.into())),
            ("args".into(), New::List(route.args())),
        ];
        if !env.is_empty() {
            let variables =
                env.iter().map(|(name, value)| (name.clone(), New::Text(value.clone())));
            fields.push(("env".into(), New::Object(variables.collect())));
        }
        let entry = vec![(key.clone(), New::Object(fields))];
        let section =
            |entry| vec![(self.setting.client.servers_key.to_owned(), New::Object(entry))];
        match (servers, &document.root) {
            (Some(servers), _) => self.editor.change_object(servers, &[], &entry),
            (None, Some(root)) => self.editor.change_object(root, &[], &section(entry)),
            (None, None) => self.editor.create_root(section(entry)),
        }
        self.will_launch(&key, self.setting.program, &route, env);
        self.plan.entries.push(describe(&key, EntryAction::Add, None, None));
    }

    fn keep(&mut self, entry: &Entry, route: &Route) {
        let inline = bare_server(&route.inline);
        let server = inline.as_ref().or_else(|| self.setting.servers.get(&route.server));
        let holds_token = !Server::extract("", &route.inline, entry.env_values()).1.is_empty();
        self.plan.entries.push(describe(
            entry.key,
            EntryAction::Keep,
            server,
            holds_token.then_some(TOKEN_STILL_THERE),
        ));
        if !entry.disabled {
            self.will_launch(entry.key, &entry.command.value, route, entry.env_values().collect());
        }
    }

    fn wrap(&mut self, entry: &Entry) {
        let (mut server, mut tokens) =
            Server::extract(&entry.command.value, &entry.arg_values(), entry.env_values());
        let note = (!self.keyring && !tokens.is_empty()).then_some(TOKEN_STAYS);
        let command_must_stay = !self.keyring && tokens.keys().any(|key| server.is_argument(key));
        let mut inline = Vec::new();
        if command_must_stay {
            inline = std::iter::once(server.command).chain(entry.arg_values()).collect();
            server = bare_server(&inline).expect("it holds the command");
        }
        if !self.keyring {
            server.secrets.clear();
            tokens.clear();
        }

        let route = Route { server: self.name_for(entry.key, &server), inline };
        let moves = |name: &str| server.env.contains_key(name) || tokens.contains_key(name);
        let moved: Vec<&str> =
            entry.env.iter().map(|(name, _)| *name).filter(|name| moves(name)).collect();
        let added = self.data_folder_variable();
        entry.rewrite(&mut self.editor, self.setting.program, &route.args(), &moved, &added);
        if !entry.disabled {
            let env = entry.env_values().filter(|(name, _)| !moves(name)).chain(added).collect();
            self.will_launch(entry.key, self.setting.program, &route, env);
        }
        self.plan.entries.push(describe(entry.key, EntryAction::Wrap, Some(&server), note));
        if !command_must_stay {
            self.import(entry, &route.server, server, tokens);
        }
        self.routed.insert(route.server);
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
            let in_args =
                entry.args.iter().zip(&server.args).find(|(_, saved)| saved.contains(&placeholder));
            let in_env = || {
                entry
                    .env
                    .iter()
                    .find(|(name, _)| name == key)
                    .map(|(_, literal)| (literal, &placeholder))
            };
            let (literal, template) =
                in_args.or_else(in_env).expect("each token came from the entry");
            let (id, range) = (SecretId::new(name, key), span(*literal));
            let token =
                TokenLiteral::new(id, template.clone(), &self.text[range.clone()], &literal.value);
            self.tokens.push((range, token));
        }
        let tokens =
            tokens.into_iter().map(|(key, value)| (SecretId::new(name, &key), value)).collect();
        self.plan.record.servers.insert(name.to_owned(), server.clone());
        self.plan.imports.push(Import { name: name.to_owned(), server, tokens });
    }

    /// The entry's key, unless another server has that name.
    fn name_for(&self, key: &str, server: &Server) -> String {
        let base = if key == MINI_CC || check_server_name(key).is_ok() { key } else { "server" };
        let base = &base[..base.floor_char_boundary(100)];
        first_free(base, self.setting.client.id, |name| {
            // An earlier install's own server is replaced if the client has put its entry back.
            let is_ours =
                |saved| saved == server || self.setting.record.servers.get(name) == Some(saved);
            let is_free = |saved| self.setting.record.servers.contains_key(name) && is_ours(saved);
            name != MINI_CC
                && !self.routed.contains(name)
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
