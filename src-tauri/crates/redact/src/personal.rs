//! Personal data, which is masked only where the user asks.

use regex::{Match, Regex};

use crate::escapes::Pattern;

#[derive(Clone, Copy)]
pub enum Personal {
    Phones,
    ChineseIds,
    Cards,
    Emails,
}

impl Personal {
    /// Word boundaries are ASCII, because Chinese has no spaces around a number.
    fn forms(self) -> &'static [&'static str] {
        match self {
            Self::Phones => &[
                r"\+[1-9](?:[ .()-]{0,2}\d){7,14}\b",
                // China's mobiles and landlines, and North America.
                r"\b(?:86)?1[3-9]\d[ -]?\d{4}[ -]?\d{4}\b",
                r"\b0\d{2,3}-\d{7,8}\b",
                r"(?:\([2-9]\d\d\) ?|\b[2-9]\d\d[.-])\d{3}[.-]\d{4}\b",
            ],
            Self::ChineseIds => {
                &[r"\b[1-9]\d{5}(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])\d{3}[\dXx]\b"]
            }
            Self::Cards => &[
                r"\b(?:[3-6]\d|2[2-7])\d\d(?:\d{9,15}|[ -]\d{6}[ -]\d{4,5}|(?:[ -]\d{4}){3})\b",
                r"\b62\d\d(?:[ -]\d{4}){3}[ -]\d{3}\b",
            ],
            Self::Emails => &[r"[\w.%+-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,}"],
        }
    }

    pub(crate) fn patterns(self) -> impl Iterator<Item = Pattern> {
        let confirm: fn(&str, &Match) -> bool = match self {
            Self::Cards => |text, found| !is_fraction(text, found) && passes_luhn(found.as_str()),
            _ => |_, _| true,
        };
        let compile = |form| Regex::new(&format!("(?-u){form}")).expect("it is fixed");
        self.forms().iter().map(move |form| Pattern { regex: compile(form), confirm })
    }
}

/// Floating-point numbers have as many digits as cards, and one in ten passes the check.
fn is_fraction(text: &str, found: &Match) -> bool {
    let before = text[..found.start()].strip_suffix('.');
    before.is_some_and(|before| before.ends_with(|c: char| c.is_ascii_digit()))
}

fn passes_luhn(number: &str) -> bool {
    let digits =
        number.chars().rev().filter_map(|c| c.to_digit(10)).zip([1, 2].into_iter().cycle());
    digits.map(|(digit, weight)| digit * weight / 10 + digit * weight % 10).sum::<u32>() % 10 == 0
}

#[cfg(test)]
mod tests {
    use super::Personal::*;
    use crate::Masker;

    #[test]
    fn each_kind_is_masked_and_other_numbers_are_not() {
        for (kind, samples) in [
            (
                Phones,
                &[
                    "+44 20 7946 0958",
                    "13812345678",
                    "+8613812345678",
                    "138-1234-5678",
                    "010-12345678",
                    "(415) 555-0132",
                    "415-555-0132",
                ][..],
            ),
            (ChineseIds, &["11010519491231002X"]),
            (
                Cards,
                &[
                    "4111111111111111",
                    "4111 1111 1111 1111",
                    "3782-822463-10005",
                    "6205 5000 0000 0000 004",
                ],
            ),
            (Emails, &["a.b+c@mail.example.org"]),
        ] {
            let masker = Masker::default().only(false, false, &[kind]);
            for sample in samples {
                assert_eq!(masker.text(&format!("是{sample}。")), "是[masked]。");
            }
        }
        let ordinary = "1790000000000 2027-01-02 10:30 0.4111111111111111 4111111111111112 192.168.100.200 react@19.3.1 a13812345678f";
        assert_eq!(
            Masker::default()
                .only(false, false, &[Phones, ChineseIds, Cards, Emails])
                .text(ordinary),
            ordinary
        );
    }
}
