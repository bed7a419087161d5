//! One server's entry in a client's file.

use std::path::Path;

use api::{EntryAction, EntryChange, Result};
use config::Server;
use jsonc_parser::ast::{Object, ObjectProp, StringLit, Value};
use redact::MASK;
use serde_json::json;

use crate::document::{Document, span};
use crate::splice::{Editor, Field, New};

/// An entry that starts a local program.
pub struct Entry<'a> {
    pub key: &'a str,
    pub command: &'a StringLit<'a>,
    pub args: Vec<&'a StringLit<'a>>,
    /// The variables whose values are strings. Any other is the client's to judge.
    pub env: Vec<(&'a str, &'a StringLit<'a>)>,
    pub disabled: bool,
    object: &'a Object<'a>,
}

/// An entry's `connect NAME [-- COMMAND…]`.
#[derive(Default)]
pub struct Route {
    pub server: String,
    pub inline: Vec<String>,
    /// What someone has appended, meaning it for the server. `connect` refuses it.
    pub extra: Vec<String>,
}

impl Route {
    pub fn to(server: &str) -> Self {
        Self { server: server.to_owned(), ..Self::default() }
    }

    pub fn args(&self) -> Vec<String> {
        let separator = (!self.inline.is_empty()).then_some("--");
        let start = ["connect", &self.server].into_iter().chain(separator).map(str::to_owned);
        start.chain(self.inline.iter().cloned()).collect()
    }

    /// The server that it means, given the one that is saved under its name.
    pub fn meant(&self, saved: Option<&Server>) -> Option<Server> {
        let mut server = bare_server(&self.inline).or_else(|| saved.cloned())?;
        server.args.extend(self.extra.iter().cloned());
        Some(server)
    }
}

impl<'a> Entry<'a> {
    /// The inner error says why the entry cannot be routed.
    pub fn read(
        property: &'a ObjectProp<'a>,
        document: &Document,
    ) -> Result<Result<Self, &'static str>> {
        let Value::Object(object) = &property.value else { return Ok(Err("It is not an object.")) };
        document.check_unique(object)?;
        let value = |key| object.get(key).map(|property| &property.value);
        let Some(command) = object.get_string("command") else {
            return Ok(Err(match value("url") {
                Some(_) => "It is a remote server, and only local ones can be routed.",
                None => "It has no command.",
            }));
        };
        if redact::is_secret("", &command.value) {
            return Ok(Err("Its \"command\" holds a token. Move the arguments to \"args\"."));
        }
        let args = match value("args") {
            Some(Value::Array(list)) => list.elements.iter().map(Value::as_string_lit).collect(),
            Some(_) => None,
            None => Some(Vec::new()),
        };
        let Some(args) = args else { return Ok(Err("Its \"args\" is not a list of strings.")) };
        let env = match value("env") {
            Some(Value::Object(env)) => document.check_unique(env).map(|()| &env.properties[..])?,
            Some(_) => return Ok(Err("Its \"env\" is not an object.")),
            None => &[],
        };
        Ok(Ok(Self {
            key: property.name.as_str(),
            command,
            args,
            env: env
                .iter()
                .filter_map(|item| Some((item.name.as_str(), item.value.as_string_lit()?)))
                .collect(),
            disabled: object.get_boolean("disabled").is_some_and(|flag| flag.value),
            object,
        }))
    }

    pub fn arg_values(&self) -> Vec<String> {
        self.args.iter().map(|arg| arg.value.to_string()).collect()
    }

    pub fn env_values(&self) -> impl Iterator<Item = (String, String)> {
        self.env.iter().map(|(name, value)| (name.to_string(), value.value.to_string()))
    }

    /// Where it leads, if it launches any `mcp-tray connect`.
    pub fn route(&self) -> Option<Route> {
        let is_ours =
            Path::new(&*self.command.value).file_stem().is_some_and(|stem| stem == "mcp-tray");
        match &self.arg_values()[..] {
            [connect, server, rest @ ..] if is_ours && connect == "connect" => Some(match rest {
                [dashes, inline @ ..] if dashes == "--" => {
                    Route { inline: inline.into(), ..Route::to(server) }
                }
                extra => Route { extra: extra.into(), ..Route::to(server) },
            }),
            _ => None,
        }
    }

    /// Sets the command and its arguments. Takes out the variables in `unset` and adds
    /// those in `set` that the entry then lacks.
    pub fn rewrite(
        &self,
        editor: &mut Editor,
        command: &str,
        args: &[String],
        unset: &[&str],
        set: &[(String, String)],
    ) {
        let (mut remove, mut add) = (Vec::new(), Vec::<Field>::new());
        editor.replace(span(self.command), json!(command).to_string());
        match self.object.get_array("args") {
            Some(list) if args.is_empty() && !editor.holds_comment(list) => remove.push("args"),
            Some(list) => editor.set_list(list, args),
            None => add.push(("args".into(), New::List(args.to_vec()))),
        }

        let env = self.object.get_object("env");
        let kept =
            |name: &str| env.is_some_and(|env| env.get(name).is_some()) && !unset.contains(&name);
        let set: Vec<Field> = (set.iter().filter(|(name, _)| !kept(name)))
            .map(|(name, value)| (name.clone(), New::Text(value.clone())))
            .collect();
        match env {
            Some(env) => {
                let empties =
                    set.is_empty() && !env.properties.iter().any(|item| kept(item.name.as_str()));
                if empties && !env.properties.is_empty() && !editor.holds_comment(env) {
                    remove.push("env");
                } else {
                    editor.change_object(env, unset, &set);
                }
            }
            None if set.is_empty() => {}
            None => add.push(("env".into(), New::Object(set))),
        }
        editor.change_object(self.object, &remove, &add);
    }
}

/// A row of a preview. No token shows in it.
pub fn describe(
    key: &str,
    action: EntryAction,
    server: Option<&Server>,
    note: Option<&str>,
) -> EntryChange {
    let shown = |server: &Server| {
        let (scrubbed, found) = Server::extract(&server.command, &server.args, []);
        let masks =
            found.into_keys().chain(server.secrets.clone()).map(|key| (key, MASK.to_owned()));
        std::iter::once(server.command.clone())
            .chain(scrubbed.with_tokens(&masks.collect()).0)
            .collect()
    };
    EntryChange {
        key: key.to_owned(),
        action,
        command: server.map(shown).unwrap_or_default(),
        secrets: server.map(|server| server.secrets.clone()).unwrap_or_default(),
        note: note.map(str::to_owned),
    }
}

/// A server that is only a command line.
pub fn bare_server(command_line: &[String]) -> Option<Server> {
    let (command, args) = command_line.split_first()?;
    Some(Server { command: command.clone(), args: args.to_vec(), ..Server::default() })
}
