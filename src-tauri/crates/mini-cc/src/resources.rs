//! The working folder, its files, and the latest results, as resources.

use std::path::{Path, PathBuf};

use api::{Error, Result};
use base64::Engine;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use rmcp::model::{Resource, ResourceContents, ResourceTemplate};
use serde_json::Value;

use crate::workspace::Contents;

pub const FOLDER: &str = "file:///current_directory";
const JSON: &str = "application/json";
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// A tool whose latest result is kept.
#[derive(Clone, Copy, PartialEq)]
pub enum Latest {
    Run,
    Analysis,
    Trace,
}

impl Latest {
    pub const ALL: [Self; 3] = [Self::Run, Self::Analysis, Self::Trace];

    fn name(self) -> &'static str {
        ["last_run", "last_analysis", "last_trace"][self as usize]
    }

    fn tool(self) -> &'static str {
        ["execute_code", "analyze_code", "trace_code"][self as usize]
    }

    fn uri(self) -> String {
        format!("mini-cc://{}", self.name())
    }
}

/// What a URI names.
#[derive(Clone, PartialEq)]
pub enum Target {
    /// Relative to the working folder.
    Path(PathBuf),
    Latest(Latest),
}

impl Target {
    pub fn of(uri: &str) -> Result<Self> {
        let within = uri
            .strip_prefix(FOLDER)
            .and_then(|rest| if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') });
        let path = within.map(|path| {
            Self::Path(percent_decode_str(path).decode_utf8_lossy().into_owned().into())
        });
        let latest =
            || Latest::ALL.into_iter().find(|latest| latest.uri() == uri).map(Self::Latest);
        path.or_else(latest).ok_or_else(|| {
            Error::invalid(format!("mini-cc has no resource {uri}."), "List its resources.")
        })
    }
}

pub fn list() -> Vec<Resource> {
    let folder = Resource::new(FOLDER, "current_directory")
        .with_description("The files in the folder where code runs.");
    let latest = Latest::ALL.map(|latest| {
        Resource::new(latest.uri(), latest.name())
            .with_description(format!("The latest result of {}, or null.", latest.tool()))
    });
    std::iter::once(folder).chain(latest).map(|resource| resource.with_mime_type(JSON)).collect()
}

pub fn template() -> ResourceTemplate {
    ResourceTemplate::new(format!("{FOLDER}/{{+path}}"), "file")
        .with_description("A file in the working folder, or the listing of a folder within it.")
}

pub fn link(path: &Path, size: u64) -> Resource {
    let name = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let mut link = Resource::new(format!("{FOLDER}/{}", utf8_percent_encode(&name, ESCAPED)), name)
        .with_size(size);
    link.mime_type = mime_guess::from_path(path).first_raw().map(String::from);
    link
}

pub fn of_json(value: &Value, uri: &str) -> ResourceContents {
    ResourceContents::text(value.to_string(), uri).with_mime_type(JSON)
}

pub fn of_path(contents: Contents, path: &Path, uri: &str) -> ResourceContents {
    let kind = mime_guess::from_path(path).first_raw();
    match contents {
        Contents::Listing(listing) => of_json(&listing, uri),
        Contents::File(bytes) => {
            match str::from_utf8(&bytes).ok().filter(|text| !text.contains('\0')) {
                Some(text) => {
                    ResourceContents::text(text, uri).with_mime_type(kind.unwrap_or("text/plain"))
                }
                None => ResourceContents::blob(
                    base64::engine::general_purpose::STANDARD.encode(bytes),
                    uri,
                )
                .with_mime_type(kind.unwrap_or("application/octet-stream")),
            }
        }
    }
}
