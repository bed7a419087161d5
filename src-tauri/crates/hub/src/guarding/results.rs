//! The masks for results, as one connection applies them.

use std::sync::Arc;

use api::{Guard, Mask};
use redact::{Masker, Personal};
use serde_json::value::RawValue;

/// The log's masker as it was, and what the settings make of it.
#[derive(Default)]
pub struct Results(Option<(Arc<Masker>, Masker)>);

impl Results {
    pub fn mask(
        &mut self,
        guard: &Guard,
        of_log: Arc<Masker>,
        payload: &RawValue,
    ) -> Option<String> {
        let masks = Some(&guard.result_masks).filter(|masks| !masks.is_empty())?;
        self.0.take_if(|(known, _)| !Arc::ptr_eq(known, &of_log));
        let (_, masker) = self.0.get_or_insert_with(|| {
            let personal = Vec::from_iter(masks.iter().filter_map(|mask| match mask {
                Mask::Phones => Some(Personal::Phones),
                Mask::ChineseIds => Some(Personal::ChineseIds),
                Mask::Cards => Some(Personal::Cards),
                Mask::Emails => Some(Personal::Emails),
                Mask::Keys | Mask::Patterns => None,
            }));
            let masker = of_log.only(
                masks.contains(&Mask::Keys),
                masks.contains(&Mask::Patterns),
                &personal,
            );
            (of_log, masker)
        });
        guard::mask(masker, payload)
    }
}
