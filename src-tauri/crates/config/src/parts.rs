//! A secret that is longer than one keyring item can hold continues in further items.

use keyring::Result;

pub trait Items {
    fn get(&self, account: &str) -> Result<Option<String>>;
    fn set(&self, account: &str, value: &str) -> Result<()>;
    /// Returns whether it existed.
    fn delete(&self, account: &str) -> Result<bool>;
}

fn names(account: &str) -> impl Iterator<Item = String> {
    std::iter::once(account.to_owned())
        .chain((2u32..).map(move |number| format!("{account}/{number}")))
}

/// A part with no room for another character may have one after it.
fn is_full(part: &str, units: usize) -> bool {
    part.encode_utf16().count() + 2 > units
}

pub fn read(items: &impl Items, account: &str, units: usize) -> Result<Option<String>> {
    let mut whole: Option<String> = None;
    for name in names(account) {
        let Some(part) = items.get(&name)? else { break };
        whole.get_or_insert_default().push_str(&part);
        if !is_full(&part, units) {
            break;
        }
    }
    Ok(whole)
}

/// `None` deletes the secret.
pub fn write(items: &impl Items, account: &str, value: Option<&str>, units: usize) -> Result<()> {
    let (mut names, mut rest) = (names(account), value);
    while let Some(text) = rest
        && let Some(name) = names.next()
    {
        let mut used = 0;
        let cut = text.find(|c: char| {
            used += c.len_utf16();
            used > units
        });
        items.set(&name, &text[..cut.unwrap_or(text.len())])?;
        rest = cut.map(|cut| &text[cut..]);
    }
    for name in names {
        if !items.delete(&name)? {
            break;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::collections::HashMap;

    use super::*;

    const UNITS: usize = 8;

    impl Items for RefCell<HashMap<String, String>> {
        fn get(&self, account: &str) -> Result<Option<String>> {
            Ok(self.borrow().get(account).cloned())
        }

        fn set(&self, account: &str, value: &str) -> Result<()> {
            assert!(value.encode_utf16().count() <= UNITS);
            self.borrow_mut().insert(account.into(), value.into());
            Ok(())
        }

        fn delete(&self, account: &str) -> Result<bool> {
            Ok(self.borrow_mut().remove(account).is_some())
        }
    }

    #[test]
    fn any_length_replaces_any_other_and_leaves_nothing_when_deleted() {
        let items = RefCell::<HashMap<String, String>>::default();
        for length in (1..30).chain((1..30).rev()) {
            let value: String = "ab😀漢".chars().cycle().take(length).collect();
            write(&items, "a", Some(&value), UNITS).unwrap();
            assert_eq!(read(&items, "a", UNITS).unwrap(), Some(value));
        }
        write(&items, "a", Some(&"x".repeat(30)), UNITS)
            .and_then(|()| write(&items, "a", None, UNITS))
            .unwrap();
        assert!(items.borrow().is_empty());
    }
}
