//! Ways to finish the term that is being typed.

use api::{Outcome, Result, Suggestion};

use super::terms::{Term, split, term};
use crate::tallies::periods::SPANS;
use crate::{Reader, unavailable};

const MOST: usize = 12;

impl Reader {
    /// Keys, then the values that the log holds most.
    pub fn suggest(&self, typed: &str) -> Result<Vec<Suggestion>> {
        let Term { negated, key, value } = match typed {
            "" | "-" => Term { negated: typed == "-", key: None, value: String::new() },
            _ => split(typed).pop().unwrap_or(Term {
                negated: false,
                key: None,
                value: typed.into(),
            }),
        };
        let (sign, typed) = (if negated { "-" } else { "" }, value.to_lowercase());
        let suggest = |text: String, hint: &str| Suggestion {
            text: sign.to_owned() + &text,
            hint: hint.into(),
        };
        let keys =
            api::QUERY_KEYS.iter().filter(|(name, _)| key.is_none() && name.starts_with(&typed));
        let mut found: Vec<_> =
            keys.map(|(name, hint)| suggest(format!("{name}:"), hint)).collect();
        // A bare word may be the start of a name.
        let keys = key.map_or(vec!["server", "tool", "client", "is"], |key| vec![key]);
        for name in keys.into_iter().filter(|_| key.is_some() || typed.len() > 1) {
            let values = self.values(name).map_err(unavailable)?;
            let fitting = values.iter().filter(|value| value.to_lowercase().contains(&typed));
            found.extend(fitting.map(|value| suggest(term(name, value), "")));
        }
        found.truncate(MOST);
        Ok(found)
    }

    fn values(&self, key: &str) -> rusqlite::Result<Vec<String>> {
        let examples: &[&str] = match key {
            "server" | "tool" | "client" | "method" => {
                let sql = format!(
                    "SELECT {key} FROM tallies JOIN series ON id = tallies.series WHERE span = {}
                     AND {key} != '' GROUP BY 1 ORDER BY sum(calls) DESC, 1",
                    SPANS[SPANS.len() - 1]
                );
                return self.db.prepare(&sql)?.query_map([], |row| row.get(0))?.collect();
            }
            "outcome" => return Ok(Outcome::ALL.map(|outcome| outcome.to_string()).into()),
            "is" => &["failed", "flagged", "reviewed"],
            "since" | "until" => &["15m", "1h", "24h", "7d", "30d"],
            "slower" => &["100ms", "1s", "10s"],
            "larger" => &["10KB", "100KB", "1MB"],
            _ => &[],
        };
        Ok(examples.iter().map(|example| example.to_string()).collect())
    }
}
