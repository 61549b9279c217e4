//! Patterns for the names of tables.

use millrace_record::java::Regex;
use millrace_stage::SettingError;

pub struct Pattern(Regex);

impl Pattern {
    /// As in SQL's LIKE. Blank matches anything.
    pub fn like(field: &str, pattern: &str) -> Result<Self, SettingError> {
        let (mut letters, mut regex) = (if pattern.is_empty() { "%" } else { pattern }.chars(), "(?s)".to_owned());
        while let Some(letter) = letters.next() {
            match letter {
                '%' => regex.push_str(".*"),
                '_' => regex.push('.'),
                _ => {
                    let letter = if letter == '\\' { letters.next().unwrap_or(letter) } else { letter };
                    regex.extend(letter.is_ascii_punctuation().then_some('\\').into_iter().chain([letter]));
                }
            }
        }
        Self::regex(field, &regex)
    }

    pub fn regex(field: &str, regex: &str) -> Result<Self, SettingError> {
        Regex::compile(regex).map(Self).map_err(|error| SettingError::new(field, error))
    }

    pub fn matches(&self, name: &str) -> bool {
        self.0.matches(name).unwrap_or(false)
    }
}
