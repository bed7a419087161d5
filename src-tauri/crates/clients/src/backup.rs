use std::ops::Range;
use std::path::Path;

use api::Result;
use redact::{MASK, Masker};

use crate::document::{BOM, Document, Format, Node};
use crate::editor::{self, Splice};

/// A copy of a client's file that is safe to keep. Comments are left out, because old tokens
/// hide in them, and install never changes one.
pub fn without_tokens(original: &str, file: &Path, masker: &Masker) -> Result<String> {
    let text = original.strip_prefix(BOM).unwrap_or(original);
    let document = Document::parse(text, file)?;
    let mut tokens = Vec::new();
    document.root.iter().for_each(|root| find(root, &mut tokens));

    let masked = tokens.into_iter().map(|range| Splice { range, text: format!("\"{MASK}\"") });
    let comments =
        document.comments.iter().cloned().map(|range| Splice { range, text: String::new() });
    let mut splices: Vec<Splice> = masked.chain(comments).collect();
    splices.sort_by_key(|splice| splice.range.start);
    Ok(mask_backup(&editor::apply(text, &splices), file, masker))
}

pub fn mask_backup(text: &str, file: &Path, masker: &Masker) -> String {
    match Format::of(file) {
        Format::Json => String::from_utf8_lossy(&masker.json(text.as_bytes())).into(),
        _ => masker.text(text).into(),
    }
}

fn find(parent: &Node, tokens: &mut Vec<Range<usize>>) {
    let mut previous = None;
    for item in parent.items() {
        let is_token = |text| match parent.is_map() {
            true => redact::is_secret(&item.key, text),
            false => redact::secret_in_argument(previous, text).is_some(),
        };
        tokens.extend(item.node.text().is_some_and(is_token).then(|| item.node.span.clone()));
        previous = item.node.text();
        find(&item.node, tokens);
    }
}
