use std::collections::HashMap;

use api::{EntryAction, EntryChange, Home, MINI_CC, Result};
use config::{SecretId, Server};

use crate::document::{BOM, Document, Format, Item};
use crate::editor::{self, Editor};
use crate::entry::{Entry, Reading, describe, mentions_our_program};
use crate::install::UNKNOWN_SERVER;
use crate::sections::{Place, Section, check_written, uneditable};
use crate::{Record, Setting};

const ROUTED_BEFORE: &str =
    "It led to MCP Tray before the install. Uninstall again to undo it too.";

/// What an uninstall would do. Nothing has been written.
pub struct Uninstall {
    pub entries: Vec<EntryChange>,
    /// The file's new text, or `None` if there should be no file.
    pub text: Option<String>,
    /// The saved servers whose entries are given back, by name.
    pub restored: Vec<(String, Server)>,
}

impl Uninstall {
    /// The tokens that go back into the file.
    pub fn secret_ids(&self) -> Vec<SecretId> {
        self.restored.iter().flat_map(|(name, server)| server.secret_ids(name)).collect()
    }
}

/// Gives a file that is untouched since install its old text. In any other, undoes our entries one
/// by one and leaves the rest as it is now. A token that `tokens` lacks is written as an empty string.
pub fn plan_uninstall(
    current: Option<&str>,
    setting: &Setting,
    tokens: &HashMap<SecretId, String>,
) -> Result<Uninstall> {
    let Some(current) = current else {
        return Ok(Uninstall { entries: Vec::new(), text: None, restored: Vec::new() });
    };
    let (bom, text) = current.strip_prefix(BOM).map_or(("", current), |text| (BOM, text));
    let document = Document::of_client(text, setting)?;
    let mut plan =
        Uninstall { entries: Vec::new(), text: Some(current.to_owned()), restored: Vec::new() };
    let (mut editor, mut removed) = (Editor::new(&document), Vec::new());
    let sections = Section::all(&document, setting.client)?;
    let places = Vec::from_iter(sections.iter().flat_map(Section::places));
    for place @ Place { item, label, .. } in &places {
        let entry = match Entry::read(place, &document, setting.client)? {
            Reading::Local(entry) => entry,
            // Going on would leave it routed, and its tokens in the keyring alone.
            Reading::Left(reason) if mentions_our_program(&item.node) => {
                let problem =
                    format!("{label} cannot be given back. {}", reason.trim_end_matches('.'));
                return Err(document.fault(item.start(), &problem));
            }
            _ => continue,
        };
        let Some(route) = entry.route() else {
            continue;
        };
        let remote = setting.record.remotes.get(&route.server);
        let imported = setting.record.servers.get(&route.server).or(remote.map(|(it, _)| it));
        let saved =
            || moved(setting, &route.server).or(imported).or(setting.servers.get(&route.server));
        let was_given = setting.record.given.contains(&route.server);
        let Some(server) = route.meant(saved()).filter(|_| !was_given) else {
            plan.entries.push(if route.server == MINI_CC || was_given {
                removed.push(item.start());
                describe(&entry.label, EntryAction::Remove, saved(), None)
            } else {
                describe(&entry.label, EntryAction::Skip, None, Some(UNKNOWN_SERVER))
            });
            continue;
        };
        let token = |id: SecretId| (id.key.clone(), tokens.get(&id).cloned().unwrap_or_default());
        let server = server.signed_out();
        let tokens = server.secret_ids(&route.server).into_iter().map(token).collect();
        match (&server.url, remote) {
            (None, _) => {
                let (args, env) = server.with_tokens(&tokens);
                entry.rewrite(
                    &mut editor,
                    &server.command,
                    &args,
                    &[Home::VARIABLE],
                    &Vec::from_iter(env),
                );
            }
            (_, Some((_, form))) => {
                form.restore(&mut editor, (entry.object, entry.shape), server.address(&tokens))
            }
            (_, None) => {
                let note =
                    Some("It leads to a remote server that install did not take from this file.");
                plan.entries.push(describe(label, EntryAction::Skip, Some(&server), note));
                continue;
            }
        }
        let loses_variables =
            remote.is_some() && entry.env.iter().any(|(name, _)| *name != Home::VARIABLE);
        let note =
            loses_variables.then_some("Its variables are dropped, as a remote entry takes none.");
        plan.entries.push(describe(label, EntryAction::Restore, Some(&server), note));
        if route.inline.is_empty() {
            plan.restored.extend(saved().map(|server| (route.server.clone(), server.signed_out())));
        }
    }
    for Section { node, .. } in &sections {
        let goes = |item: &Item| removed.contains(&item.start());
        // A YAML key with nothing under it is null, which a client may refuse.
        match &document.root {
            Some(root)
                if document.format == Format::Yaml
                    && !node.items().is_empty()
                    && node.items().iter().all(goes) =>
            {
                editor.change(root, |item| item.key == setting.client.shape.section, &[]);
            }
            _ => editor.change(node, goes, &[]),
        }
    }
    let any_has_moved = setting.record.remotes.keys().any(|name| moved(setting, name).is_some());
    if !any_has_moved && let Some(original) = setting.record.reverse(current, tokens) {
        let unknown = Setting { record: &Record::default(), ..*setting };
        let if_it_names_us = original.as_deref().filter(|it| it.contains("mcp-tray"));
        let routed_before = plan_uninstall(if_it_names_us, &unknown, tokens)
            .map(|it| it.entries)
            .unwrap_or_default();
        for entry in
            plan.entries.iter_mut().filter(|it| routed_before.iter().any(|was| was.key == it.key))
        {
            (entry.action, entry.note) = (EntryAction::Keep, Some(ROUTED_BEFORE.into()));
        }
        return Ok(Uninstall { text: original, ..plan });
    }
    let undone = editor::apply(text, &editor.finish().ok_or_else(|| uneditable(setting))?);
    check_written(&undone, setting, places.len() - removed.len())?;
    plan.text = Some(bom.to_owned() + &undone);
    Ok(plan)
}

/// A remote server with tokens that has been given another address, which alone may get them.
fn moved<'a>(setting: &Setting<'a>, name: &str) -> Option<&'a Server> {
    let (was, _) = setting.record.remotes.get(name)?;
    let has_moved =
        |now: &&Server| now.url.is_some() && now.url != was.url && !was.secrets.is_empty();
    setting.servers.get(name).filter(has_moved)
}
