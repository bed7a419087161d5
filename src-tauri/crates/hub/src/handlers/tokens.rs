//! The bearer tokens of the HTTP endpoint.

use std::sync::Arc;

use api::{Error, Result};

use crate::state::Hub;

pub fn create(hub: &Arc<Hub>, name: &str) -> Result<String> {
    if name.trim().is_empty() || name.len() > 64 || name.contains(char::is_control) {
        return Err(Error::invalid(
            "A token needs a short name.",
            "Name it after the program that will use it.",
        ));
    }
    hub.edit(|draft| {
        if draft.config().http.tokens.contains_key(name) {
            return Err(Error::invalid(
                format!("A token is called {name} already."),
                "Revoke it first, or choose another name.",
            ));
        }
        let token = endpoint::new_token();
        draft.set_token_hash(name, Some(&endpoint::hash_token(&token)));
        draft.save().map(|()| token)
    })
}

pub fn revoke(hub: &Arc<Hub>, name: &str) -> Result<()> {
    hub.edit(|draft| {
        if !draft.config().http.tokens.contains_key(name) {
            return Err(Error::invalid(
                format!("No token is called {name}."),
                "`mcp-tray token list` shows them.",
            ));
        }
        draft.set_token_hash(name, None);
        draft.save()
    })
}
